"""What the step that is being drafted for is expected to bring, and how long it will take."""

from nextok.engine.pace import Pace

# Drafts may draw a step out to the longer of these, since its tokens all arrive at its end.
_LONGEST_SECONDS = 0.28
_LONGEST_STEPS = 3


class Outlook:
    """Time is priced in tokens, at the rate that the step would otherwise reach. After a run of luck that overstates
    what the engine can do, so the price is never above its recent rate."""

    def __init__(self, pace: Pace, streams: int, rows: int, work: float) -> None:
        """For a step with no drafts yet."""
        self._pace = pace
        self._tokens = float(streams)
        self._rows = rows
        self._work = work
        self._drafting = 0.0  # seconds
        self.plain_seconds = pace.step_seconds(rows, work)
        self._longest = max(_LONGEST_SECONDS, _LONGEST_STEPS * self.plain_seconds)

    @property
    def has_streams(self) -> bool:
        return self._rows > 0

    def threshold(self, row_work: float) -> float:
        """The chance that a draft token needs, to be worth one more row."""
        before = self._pace.step_seconds(self._rows, self._work)
        return self.price(self._pace.step_seconds(self._rows + 1, self._work + row_work) - before)

    def price(self, seconds: float) -> float:
        """The tokens that so much more time must bring."""
        whole = self._drafting + self._pace.step_seconds(self._rows, self._work)
        if whole + seconds > self._longest:
            return float("inf")
        return seconds * min(self._tokens / whole, self._pace.rate) if whole else float("inf")

    def add(self, rows: int, row_work: float, tokens: float) -> None:
        """Negative numbers take rows away again."""
        self._rows += rows
        self._work += rows * row_work
        self._tokens += tokens

    def spend(self, seconds: float) -> None:
        self._drafting += seconds
