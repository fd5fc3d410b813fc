"""The one progress bar."""

from collections.abc import Iterable

from tqdm import tqdm


def progress(steps: Iterable | None, description: str, total: float | None = None) -> tqdm:
    """Wrap a loop in a bar that appears after a second. ``TQDM_DISABLE=1`` turns it off."""
    return tqdm(steps, desc=description, total=total, delay=1.0, leave=None, position=0)
