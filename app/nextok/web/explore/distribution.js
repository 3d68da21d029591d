// The sampler's probabilities over the whole vocabulary, as nextok_model/sampler.py defines them.

export class Distribution {
  #logits;
  #ranked; // the same numbers, largest first

  constructor(logits) {
    this.#logits = logits;
    this.#ranked = logits.toSorted().reverse();
    this.size = logits.length;
  }

  /** How many tokens may be sampled, and a function that gives each id's chance. */
  under({ temperature, top_p }) {
    const [logits, ranked] = [this.#logits, this.#ranked];
    if (temperature === 0 || top_p === 0) {
      const best = logits.indexOf(ranked[0]);
      return { survivors: 1, chance: (id) => Number(id === best) };
    }
    // Settings and scores are float32 in the sampler, which matters at top-p's edge.
    const single = Math.fround;
    const weight = (logit) => Math.exp(single(single(logit - ranked[0]) / single(temperature)));
    const weights = new Float64Array(ranked).map(weight);
    const wanted = top_p < 1 ? single(top_p) * weights.reduce((sum, next) => sum + next) : Infinity;
    let survivors = 0;
    let total = 0;
    // Tokens that tie stay together.
    while (survivors < ranked.length && (total < wanted || ranked[survivors] === ranked[survivors - 1])) {
      total += weights[survivors++];
    }
    return { survivors, chance: (id) => (logits[id] >= ranked[survivors - 1] ? weight(logits[id]) / total : 0) };
  }
}
