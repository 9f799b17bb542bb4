"""How time and memory grow from 1080p to ten times its pixels."""

from collections.abc import Iterator

from .elements import job, working_elements
from .harness import HD, Bench, Row

TENFOLD = (6072, 3416)


def rows(bench: Bench) -> Iterator[Row]:
    for element in working_elements():
        # The first run may compile, which takes more memory than the frames.
        _, idle, usual, large = (
            bench.footprint(*job(element, "NV12", size)) for size in (HD, (64, 48), HD, TENFOLD)
        )
        case = f"{element}, NV12, at ten times the pixels of 1080p"
        yield Row(f"{case}: time", large[0] / usual[0], goal="10", unit="times")
        if not bench.on_gpu:
            grown = (large[1] - idle[1]) / (usual[1] - idle[1])
            yield Row(f"the same: memory, {large[1]:,.0f} MB", grown, goal="10", unit="times")
