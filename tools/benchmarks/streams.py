"""Live streams on a GPU: what the host pays for them, and whether any frame comes late."""

from collections.abc import Iterator

from .harness import HD, Bench, Row, caps


def rows(bench: Bench) -> Iterator[Row]:
    if not bench.on_gpu:
        return
    for element, copies, goal in (("oclsobel", 1, 3), ("oclsobel", 64, 400), ("oclflow", 32, 400)):
        load, late = bench.live(element, caps("NV12", HD), copies)
        case = f"{copies} live 1080p30 NV12 {element}, with {late} late frames"
        yield Row(case, load, goal=f"{goal}%, none late", unit="% of a core")
