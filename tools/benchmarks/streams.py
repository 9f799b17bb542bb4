"""Live streams on a GPU: what the host pays for them, and whether any frame comes late."""

from collections.abc import Iterator

from .elements import pattern_for
from .harness import HD, Bench, Row, caps


def rows(bench: Bench) -> Iterator[Row]:
    if not bench.on_gpu:
        return
    for element, copies, goal in (("oclsobel", 1, 3), ("oclsobel", 64, 400), ("oclflow", 32, 400)):
        options = ["--memory=pool", "--live", "--seconds=10", f"--copies={copies}"]
        timing = bench.timing(element, [caps("NV12", HD)], *options, *pattern_for(element))
        case = f"{copies} live 1080p30 NV12 {element}, with {timing.late_frames:.0f} late frames"
        yield Row(case, 100 * timing.cores, goal=f"{goal}%, none late", unit="% of a core")
