"""How much a step may do and how long it will take, judged from the time that steps really take."""

import math

from nextok_model.options import ModelInfo

# How long a step that reads prompts should last: short while streams wait for it, and otherwise
# only short enough that new requests and aborts are noticed.
_STREAMING_SECONDS = 0.1
_QUIET_SECONDS = 0.3
# Smaller steps are bound by reading the weights, and so would be hardly any shorter.
_LEAST_WORK = 32
_TELLING_WORK = 12  # a step with less shows only the speed of memory

# How far one step moves the estimate towards its own rate, and the most by which that rate is believed to differ.
_WEIGHT_IF_FASTER = 0.7
_WEIGHT_IF_SLOWER = 0.3
_MOST_FASTER = 8
_MOST_SLOWER = 4
_NEARLY_FULL = 0.9  # of the work that a step was allowed
_FADING = 0.8  # what is left of the record of decoding after each further step


class Pace:
    def __init__(self, info: ModelInfo) -> None:
        self._info = info
        self._seconds_per_work = _QUIET_SECONDS / _LEAST_WORK
        self._most_work = 0.0  # of any step so far
        # Sums over recent steps that read no prompt.
        self._steps = 0.0
        self._tokens = 0.0
        self._seconds = 0.0
        self._reading_squares = 0.0  # of the seconds that memory takes, for a step of one row

    def work(self, start: int, rows: int, draws: int) -> float:
        return rows * (1 + (start + rows / 2) * self._info.position_work) + draws * self._info.draw_work

    def prompt_work(self, streaming_work: float) -> float:
        """The work to spend on prompts in a step. They get a share however many streams there are."""
        whole = max((_STREAMING_SECONDS if streaming_work else _QUIET_SECONDS) / self._seconds_per_work, _LEAST_WORK)
        return max(whole - streaming_work, whole / 2)

    def seconds_for(self, work: float) -> float:
        """Of arithmetic. Until a step has had enough of it to show its speed, it is taken to be quick."""
        return work * self._seconds_per_work * min(1.0, self._most_work / _TELLING_WORK)

    @property
    def rate(self) -> float:
        """Tokens a second, lately, in steps that read no prompt. It is unbounded until there has been one."""
        return self._tokens / self._seconds if self._steps else math.inf

    def step_seconds(self, rows: int, work: float) -> float:
        """For a step that reads no prompt. Reading weights and computing overlap, though not wholly: measured steps
        follow the hypotenuse of the two times closely."""
        reading = math.sqrt(max(self._reading_squares, 0) / self._steps) if self._steps else 0.0
        return math.hypot(reading * self._weights_read(rows), self.seconds_for(work))

    def _weights_read(self, rows: int) -> float:
        """Over those for one row. Each further row chooses some experts that the others have not."""
        routed, chosen = self._info.routing
        return 1 - routed + routed * (1 - (1 - chosen) ** rows) / chosen

    def observe_decoding(self, rows: int, work: float, seconds: float, drafting: float, produced: int) -> None:
        """A step that read no prompt, and the seconds besides that its drafts took to find."""
        reading_square = (seconds**2 - self.seconds_for(work) ** 2) / self._weights_read(rows) ** 2
        self._steps = self._steps * _FADING + 1
        self._tokens = self._tokens * _FADING + produced
        self._seconds = self._seconds * _FADING + seconds + drafting
        self._reading_squares = self._reading_squares * _FADING + reading_square

    def observe(self, work: float, seconds: float) -> None:
        """Any step."""
        self._most_work = max(self._most_work, work)
        rate = seconds / work
        estimate = self._seconds_per_work
        # Any step shows that work can be this fast. Only a large one shows that it is this slow.
        if rate < estimate:
            self._seconds_per_work += (max(rate, estimate / _MOST_FASTER) - estimate) * _WEIGHT_IF_FASTER
        elif work >= min(self.prompt_work(work), self._info.max_rows / 4) * _NEARLY_FULL:
            self._seconds_per_work += (min(rate, estimate * _MOST_SLOWER) - estimate) * _WEIGHT_IF_SLOWER
