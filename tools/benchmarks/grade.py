"""oclgrade with a 33-point table."""

import itertools
from collections.abc import Iterator
from pathlib import Path

from .harness import HD, UHD, Bench, Row, caps, looped

ADJUSTMENTS = "exposure=0.3 contrast=1.1 saturation=1.2 temperature=7000"


def write_table(path: Path, size: int) -> None:
    """A table in which each channel depends on the others."""
    steps = [point / (size - 1) for point in range(size)]
    rows = (
        f"{0.9 * red**0.8 + 0.1 * green:.6f} {green * (0.9 + 0.1 * blue):.6f} "
        f"{0.9 * blue**1.2 + 0.1 * red:.6f}\n"
        for blue, green, red in itertools.product(steps, repeat=3)
    )
    path.write_text(f"LUT_3D_SIZE {size}\n{''.join(rows)}")


def rows(bench: Bench) -> Iterator[Row]:
    table = Path(bench.folder.name, "look.cube")
    write_table(table, 33)
    line = f"oclgrade lut={table}"
    size, memory = (UHD, "device") if bench.on_gpu else (HD, "pool")
    where = "4K {}, on the device" if bench.on_gpu else "1080p {}"
    nv12, hdr = caps("NV12", size), caps("P010_10LE", size, "colorimetry=bt2100-pq")

    lut3d = f"{looped('nv12', size)},lut3d={table}:interp=tetrahedral,format=nv12"
    yield Row(
        f"oclgrade with a 33-point table, {where.format('NV12')}",
        bench.pipeline(line, nv12, memory=memory),
        {} if bench.on_gpu else {"FFmpeg": bench.ffmpeg(lut3d, 40)},
        "60 us" if bench.on_gpu else "4x",
    )
    yield Row(
        "the same with all four adjustments",
        bench.pipeline(f"{line} {ADJUSTMENTS}", nv12, memory=memory),
    )
    yield Row(
        "the adjustments alone", bench.pipeline(f"oclgrade {ADJUSTMENTS}", nv12, memory=memory)
    )
    yield Row(
        f"oclgrade with a 33-point table, {where.format('HDR10 P010')}",
        bench.pipeline(line, hdr, memory=memory),
    )
