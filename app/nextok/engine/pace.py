"""How much a step may do, and which drafts pay, judged from the time that steps really take."""

from nextok_model.options import ModelInfo

# How long a step that reads prompts should last: short while streams wait for it, and otherwise
# only short enough that new requests and aborts are noticed.
_STREAMING_SECONDS = 0.1
_QUIET_SECONDS = 0.3
# Smaller steps are bound by reading the weights, and so would be hardly any shorter.
_LEAST_WORK = 32

# How far one step moves the estimate towards its own rate, and the most by which that rate is believed to differ.
_WEIGHT_IF_FASTER = 0.7
_WEIGHT_IF_SLOWER = 0.3
_MOST_FASTER = 8
_MOST_SLOWER = 4
_NEARLY_FULL = 0.9  # of the work that a step was allowed
_FADING = 0.8  # what is left of the record of decoding after each further step

# The share of a further row's arithmetic that waiting for memory does not hide: this much, and more as steps fill.
_LEAST_EXPOSED = 0.2
_EXPOSED_PER_BUSY = 1.5


class Pace:
    def __init__(self, info: ModelInfo) -> None:
        self._info = info
        self._seconds_per_work = _QUIET_SECONDS / _LEAST_WORK
        self.has_measured = False
        # Recent steps that read no prompt.
        self._steps = 0.0
        self._tokens = 0.0
        self._work = 0.0
        self._seconds = 0.0
        self._drafting_seconds = 0.0  # besides

    def work(self, start: int, rows: int, draws: int) -> float:
        return rows * (1 + (start + rows / 2) * self._info.position_work) + draws * self._info.draw_work

    def prompt_work(self, streaming_work: float) -> float:
        """The work to spend on prompts in a step. They get a share however many streams there are."""
        whole = max((_STREAMING_SECONDS if streaming_work else _QUIET_SECONDS) / self._seconds_per_work, _LEAST_WORK)
        return max(whole - streaming_work, whole / 2)

    def seconds_for(self, work: float) -> float:
        return work * self._seconds_per_work

    @property
    def step_seconds(self) -> float:
        """Of a step that reads no prompt, without its drafting."""
        return self._seconds / self._steps if self._steps else _STREAMING_SECONDS

    @property
    def tokens_per_step(self) -> float:
        """What the engine produces in that time."""
        return self._rate * self.step_seconds

    @property
    def _rate(self) -> float:
        return self._tokens / (self._seconds + self._drafting_seconds) if self._steps else 0.0

    def draft_threshold(self, position: int) -> float:
        """The tokens that the engine would produce in the time that one more draft row takes."""
        if not self._steps:
            return 1.0
        busy = self.seconds_for(self._work) / self._seconds
        exposed = min(1.0, _LEAST_EXPOSED + _EXPOSED_PER_BUSY * busy)
        return exposed * self.seconds_for(self.work(position, 1, 1)) * self._rate

    def observe(self, work: float, seconds: float, produced: int, read_prompt: bool, drafting: float = 0.0) -> None:
        """`drafting` is the part of `seconds` that went on finding drafts."""
        self.has_measured = True
        seconds -= drafting
        rate = seconds / work
        estimate = self._seconds_per_work
        # Any step shows that work can be this fast. Only a large one shows that it is this slow.
        if rate < estimate:
            self._seconds_per_work += (max(rate, estimate / _MOST_FASTER) - estimate) * _WEIGHT_IF_FASTER
        elif work >= min(self.prompt_work(work), self._info.max_rows / 4) * _NEARLY_FULL:
            self._seconds_per_work += (min(rate, estimate * _MOST_SLOWER) - estimate) * _WEIGHT_IF_SLOWER
        if not read_prompt:
            self._steps = self._steps * _FADING + 1
            self._drafting_seconds = self._drafting_seconds * _FADING + drafting
            self._tokens = self._tokens * _FADING + produced
            self._work = self._work * _FADING + work
            self._seconds = self._seconds * _FADING + seconds
