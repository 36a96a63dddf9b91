"""How long work is stopped."""

from collections.abc import Callable

# Work calls this between its slow parts. It raises if the work should stop.
CancelCheck = Callable[[], None]
