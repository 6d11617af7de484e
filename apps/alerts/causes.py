"""Whether it was new documents that took a bucket past a rule's threshold."""

from functools import cached_property

from apps.alerts.crossings import MOVED, NEWS, UNCONFIRMED, Watch
from apps.alerts.models import Kind
from apps.alerts.same_sources import SameSources
from apps.alerts.windows import Window


class Causes:
    """For the crossings in a window since batch `after`. All are noted first, so that one read serves them all."""

    def __init__(self, window: Window, after: int) -> None:
        self._window, self._after = window, after
        self._rows: set[int] = set()

    def note(self, watch: Watch, row: int, at: int) -> int:
        self._rows.add(row)
        return NEWS

    def find(self, watch: Watch, row: int, at: int) -> int:
        if self._was_moved(watch, row, at):
            return MOVED
        if watch.signal.kind not in (Kind.SENTIMENT, Kind.VOLUME):
            return NEWS
        measure = self._same_sources.sentiment if watch.signal.kind == Kind.SENTIMENT else self._same_sources.volume
        zscore = measure(row, at)
        return NEWS if zscore is None or watch.side(zscore) == watch.sides[row, at] else UNCONFIRMED

    def _was_moved(self, watch: Watch, row: int, at: int) -> bool:
        """Whether old history has come, beside which the bucket was past the threshold without its new documents."""
        window, earlier = self._window, self._earlier
        if window.old_documents(row, at) == earlier.old_documents(row, at):
            return False
        now, then = watch.readings, earlier.readings(watch.signal)
        # The usual number of matches is a share of the volume.
        usual = now.usual[row, at] * (earlier.volume(row, at) / window.volume(row, at) if watch.signal.families else 1)
        side = watch.side((then.value[row, at] - usual) / now.spread[row, at])
        return bool(then.documents[row, at] >= watch.options["min_volume"] and side == watch.sides[row, at])

    @cached_property
    def _earlier(self) -> Window:
        return self._window.in_batch(self._after)

    @cached_property
    def _same_sources(self) -> SameSources:
        return SameSources(self._window, self._rows)
