"""oclwarp with a flow and with a lens, beside OpenCV's remap of a map that is made beforehand."""

import array
import struct
from collections.abc import Iterator
from pathlib import Path

from .harness import HD, UHD, Bench, Row, Size, caps

DISTORTION = "-0.3,0.1,0.001,0.001,-0.02"
FISHEYE = "0.05,-0.01,0.002,0"


def write_flow(path: Path, size: Size) -> None:
    """A smooth map that moves the corners by about 100 pixels."""
    width, height = size
    across = [100 * (2 * x / width - 1) ** 3 for x in range(width)]
    row = array.array("f", [0]) * (2 * width)
    row[0::2] = array.array("f", across)
    with path.open("wb") as file:
        file.write(b"PIEH" + struct.pack("<ii", width, height))
        for y in range(height):
            down = 2 * y / height - 1
            row[1::2] = array.array("f", [down * (20 + abs(u) / 4) for u in across])
            file.write(row)


def remap(bench: Bench, size: Size, where: str, method: str) -> dict[str, float | None]:
    """`where` is Python for the position that each pixel is read from."""
    setup = (
        f"width, height = size = {size}\n"
        "camera = np.array([[width, 0, width / 2], [0, width, height / 2], [0, 0, 1]])\n"
        f"where = {where}\n"
        "maps = [[put(where), None], [put(where[::2, ::2] / 2), None]]\n"
        "noise = np.random.randint(0, 256, where.shape, np.uint8)\n"
        "planes = put(noise[..., 0].copy()), put(noise[::2, ::2].copy())\n"
    )
    fixed_point = "maps = [cv2.convertMaps(*each, cv2.CV_16SC2) for each in maps]"
    options = f"cv2.INTER_{method}, borderMode=cv2.BORDER_REPLICATE"
    call = f"for plane, each in zip(planes, maps): cv2.remap(plane, *each, {options})"
    return {
        "OpenCV": bench.opencv(setup, call),
        "OpenCV, fixed-point maps": bench.opencv(setup + fixed_point, call),
    }


def rows(bench: Bench) -> Iterator[Row]:
    name, size = ("4K", UHD) if bench.on_gpu else ("1080p", HD)
    goal = "60 us" if bench.on_gpu else "2x"
    path = Path(bench.folder.name, "barrel.flo")
    write_flow(path, size)
    grid = "np.dstack(np.indices((height, width), np.float32)[::-1])"
    flow = f"cv2.readOpticalFlow({str(path)!r}) + {grid}"
    undistort = "np.dstack({}.initUndistortRectifyMap(camera, np.array([{}]), np.eye(3), camera, size, cv2.CV_32F))"
    for case, settings, where, method in (
        ("a flow", f"location={path}", flow, "LINEAR"),
        ("a flow, bicubic", f"location={path} interpolation=bicubic", flow, "CUBIC"),
        ("a lens", f"distortion={DISTORTION}", undistort.format("cv2", DISTORTION), "LINEAR"),
        (
            "a fisheye",
            f"lens=fisheye distortion={FISHEYE}",
            undistort.format("cv2.fisheye", FISHEYE),
            "LINEAR",
        ),
    ):
        yield Row(
            f"oclwarp {name} NV12 with {case}, on the device",
            bench.pipeline(f"oclwarp {settings}", caps("NV12", size), memory="device"),
            remap(bench, size, where, method),
            goal if method == "LINEAR" else "",
        )
