"""How time and memory grow from 1080p to ten times its pixels."""

from collections.abc import Iterator

from .elements import job, pattern_for, working_elements
from .harness import HD, Bench, Row, Size

TINY = (64, 48)
TENFOLD = (6072, 3416)


def footprint(bench: Bench, element: str, size: Size) -> tuple[float, float]:
    """Of a second run, since the first may compile, which takes more memory than the frames."""
    line, *inputs = job(element, "NV12", size)
    timings = [bench.alone(line, inputs, "--memory=pool", *pattern_for(element)) for _ in range(2)]
    return timings[1].microseconds, timings[1].kilobytes / 1024


def rows(bench: Bench) -> Iterator[Row]:
    for element in working_elements():
        idle, usual, large = (footprint(bench, element, size) for size in (TINY, HD, TENFOLD))
        case = f"{element}, NV12, at ten times the pixels of 1080p"
        yield Row(f"{case}: time", large[0] / usual[0], goal="10", unit="times")
        if not bench.on_gpu:
            grown = (large[1] - idle[1]) / (usual[1] - idle[1])
            yield Row(f"the same: memory, {large[1]:,.0f} MB", grown, goal="10", unit="times")
