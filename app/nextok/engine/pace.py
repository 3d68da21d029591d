"""How much a step may do, and which drafts pay, judged from the time that steps really take."""

from nextok_model.options import ModelInfo

# How long a step that reads prompts should last: short while streams wait for it, and otherwise
# only short enough that new requests and aborts are noticed.
_STREAMING_SECONDS, _QUIET_SECONDS = 0.1, 0.3
# Smaller steps are bound by reading the weights, and so would be hardly any shorter.
_LEAST_WORK = 32


class Pace:
    def __init__(self, info: ModelInfo) -> None:
        self._info = info
        self._seconds_per_work = _QUIET_SECONDS / _LEAST_WORK
        # Recent steps that read no prompt, the older ones fading.
        self._tokens, self._work, self._seconds = 0.0, 0.0, 0.0

    def work(self, start: int, rows: int, draws: int) -> float:
        return rows * (1 + (start + rows / 2) * self._info.position_work) + draws * self._info.draw_work

    def prompt_work(self, streaming_work: float) -> float:
        """The work to spend on prompts in a step. They get a share however many streams there are."""
        whole = max((_STREAMING_SECONDS if streaming_work else _QUIET_SECONDS) / self._seconds_per_work, _LEAST_WORK)
        return max(whole - streaming_work, whole / 2)

    def draft_threshold(self, position: int) -> float:
        """The tokens that the engine would produce in the time that one more draft row takes."""
        if not self._seconds:
            return 1.0
        # While steps mostly wait for memory, much of a further row's arithmetic is hidden by the waiting.
        exposed = min(1.0, 0.2 + 1.5 * self._work * self._seconds_per_work / self._seconds)
        return exposed * self.work(position, 1, 1) * self._seconds_per_work * self._tokens / self._seconds

    def observe(self, work: float, seconds: float, produced: int, read_prompt: bool) -> None:
        rate = seconds / work
        # Any step shows that work can be this fast. Only a large one shows that it is this slow.
        if rate < self._seconds_per_work:
            self._seconds_per_work = max(rate, self._seconds_per_work / 8) * 0.7 + self._seconds_per_work * 0.3
        elif work >= min(self.prompt_work(work), self._info.max_rows / 4) * 0.9:
            self._seconds_per_work += (min(rate, 4 * self._seconds_per_work) - self._seconds_per_work) * 0.3
        if not read_prompt:
            self._tokens = self._tokens * 0.8 + produced
            self._work = self._work * 0.8 + work
            self._seconds = self._seconds * 0.8 + seconds
