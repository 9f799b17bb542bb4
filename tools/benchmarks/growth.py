"""How time and memory grow from 1080p to ten times its pixels."""

from collections.abc import Iterator

from .elements import job, pixels_for, working_elements
from .harness import HD, Bench, Row, Size

TINY = (64, 48)
TENFOLD = (6072, 3416)


def footprint(bench: Bench, element: str, size: Size) -> tuple[float, float]:
    """Of a second run, since the first may compile, which takes more memory than the frames."""
    work = job(element, "NV12", size)
    pixels = pixels_for(bench, element, work[1])
    return [bench.footprint(*work, pixels=pixels) for _ in range(2)][1]


def rows(bench: Bench) -> Iterator[Row]:
    for element in working_elements():
        idle, usual, large = (footprint(bench, element, size) for size in (TINY, HD, TENFOLD))
        case = f"{element}, NV12, at ten times the pixels of 1080p"
        yield Row(f"{case}: time", large[0] / usual[0], goal="10", unit="times")
        if not bench.on_gpu:
            grown = (large[1] - idle[1]) / (usual[1] - idle[1])
            yield Row(f"the same: memory, {large[1]:,.0f} MB", grown, goal="10", unit="times")
