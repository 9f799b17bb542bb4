"""oclflow's speed and accuracy beside OpenCV's Dense Inverse Search, and oclwarp."""

import array
import shutil
import statistics
import struct
import subprocess
from collections.abc import Iterator
from pathlib import Path

from .harness import DATA, HD, UHD, Bench, Row, Size, caps, output_of

# Our preset: OpenCV's, and the goals for the error ratio, on a GPU and on a CPU.
PRESETS = {
    "fast": ("ULTRAFAST", "1.0", "300 us", "2x"),
    "balanced": ("FAST", "0.9", "600 us", "2x"),
    "best": ("MEDIUM", "0.7", "2,000 us", "1x"),
}

# time-pipeline cycles through eight frames, and a jump back would be a cut.
THERE_AND_BACK = (0, 1, 2, 3, 4, 3, 2, 1)

ERROR_RATIO = """
import cv2, numpy as np
first, second = (cv2.imread("{pair}/" + name, 0) for name in ("a.png", "b.png"))
coded = cv2.imread("{pair}/flow.png", -1)
truth, valid = (coded[..., [2, 1]] - 32768.0) / 64, coded[..., 0] > 0
theirs = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_{preset}).calc(first, second, None)
error = lambda flow: np.linalg.norm(flow - truth, axis=2)[valid].mean()
print(error(cv2.readOpticalFlow("{ours}")) / error(theirs))
"""


def grey_frames(source: list[str], size: Size, path: Path) -> bytes:
    line = f"! videoconvertscale method=catrom ! video/x-raw,format=GRAY8,width={size[0]}"
    words = f"{line},height={size[1]} ! filesink".split()
    done = output_of(["gst-launch-1.0", "-q", *source, *words, f"location={path}"])
    return b"" if done is None else path.read_bytes()


def sliding_bands(path: Path) -> list[bytes]:
    """Bands of texture that slide at speeds from -16 to 16 pixels a frame."""
    width, height = HD
    wide = width + 128
    snow = "videotestsrc pattern=snow num-buffers=1 ! video/x-raw,width=256,height=135"
    texture = grey_frames(snow.split(), (wide, height), path)
    starts = (
        (y * wide + 64 + 4 * (y // 120 * 5 % 9 - 4) * index for y in range(height))
        for index in range(5)
    )
    return [b"".join(texture[start : start + width] for start in frame) for frame in starts]


def real_clip(path: Path) -> list[bytes]:
    """Every third frame of a clip, where the data and a decoder are on this machine."""
    clip = DATA / "video/graffiti-1080p60.mp4" if DATA else None
    if not clip or not clip.exists():
        return []
    source = ["filesrc", f"location={clip}", "!", "decodebin", "!", "identity", "eos-after=15"]
    frames, size = grey_frames(source, HD, path), HD[0] * HD[1]
    return [frames[start : start + size] for start in range(0, len(frames), 3 * size)]


def opencv_flow(bench: Bench, preset: str, pixels: Path) -> float | None:
    return bench.opencv(
        f"frames = np.fromfile({str(pixels)!r}, np.uint8).reshape(-1, {HD[1]}, {HD[0]})\n"
        "first, second = put(frames[0]), put(frames[1])\n"
        f"search = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_{preset})",
        "search.calc(first, second, None)",
    )


def speed_rows(bench: Bench) -> Iterator[Row]:
    pixels = Path(bench.folder.name, "frames.raw")
    for name, make in (("sliding bands", sliding_bands), ("a real clip", real_clip)):
        if not (frames := make(pixels)):
            continue
        pixels.write_bytes(b"".join(frames[index] for index in THERE_AND_BACK))
        for preset, (peer, _, gpu_goal, cpu_goal) in PRESETS.items():
            ours = bench.pipeline(
                f"oclflow view=none preset={preset}",
                caps("GRAY8", HD),
                memory="device",
                pixels=pixels,
                maps_flow=not bench.on_gpu,
            )
            yield Row(
                f"oclflow {preset}, 1080p, {name}, "
                + ("on the device" if bench.on_gpu else "mapped at full size"),
                ours,
                {f"OpenCV DIS {peer.lower()}": opencv_flow(bench, peer, pixels)},
                gpu_goal if bench.on_gpu else cpu_goal,
            )


def error_ratio(bench: Bench, preset: str, pair: Path) -> float | None:
    folder = Path(bench.folder.name)
    for index, name in enumerate(("a.png", "b.png")):
        shutil.copyfile(pair / name, folder / f"{index}.png")
    line = f"multifilesrc location=%d.png ! pngdec ! oclflow view=none preset={preset}"
    command = f"gst-launch-1.0 -q {line} location=%d.flo ! fakesink".split()
    subprocess.run(command, cwd=folder, check=True)
    program = ERROR_RATIO.format(pair=pair, preset=PRESETS[preset][0], ours=folder / "1.flo")
    ratio = bench.opencv_output(program)
    return float(ratio) if ratio else None


def accuracy_rows(bench: Bench) -> Iterator[Row]:
    pairs = sorted(DATA.glob("flow/*")) if DATA and bench.with_peers else []
    for preset, (peer, goal, _, _) in PRESETS.items():
        if ratios := [ratio for pair in pairs if (ratio := error_ratio(bench, preset, pair))]:
            yield Row(
                f"oclflow {preset}, endpoint error on {len(ratios)} pairs "
                f"(from {min(ratios):.2f} to {max(ratios):.2f})",
                statistics.geometric_mean(ratios),
                goal=goal,
                unit=f"of OpenCV DIS {peer.lower()}'s",
            )


def write_lens(path: Path, size: Size) -> None:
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


def warp_rows(bench: Bench) -> Iterator[Row]:
    lens = Path(bench.folder.name, "lens.flo")
    write_lens(lens, UHD)
    setup = (
        f"flow = cv2.readOpticalFlow({str(lens)!r})\n"
        "where = flow + np.dstack(np.indices(flow.shape[:2], np.float32)[::-1])\n"
        "where, half = put(where), put(where[::2, ::2] / 2)\n"
        "noise = np.random.randint(0, 256, flow.shape, np.uint8)\n"
        "luma, chroma = put(noise[..., 0].copy()), put(noise[::2, ::2].copy())"
    )
    for interpolation, peer in (("bilinear", "LINEAR"), ("bicubic", "CUBIC")):
        line = f"oclwarp location={lens} interpolation={interpolation}"
        method = f"None, cv2.INTER_{peer}, borderMode=cv2.BORDER_REPLICATE"
        call = f"cv2.remap(luma, where, {method}); cv2.remap(chroma, half, {method})"
        yield Row(
            f"oclwarp 4K NV12, {interpolation}, on the device",
            bench.pipeline(line, caps("NV12", UHD), memory="device"),
            {"OpenCV": bench.opencv(setup, call)},
            "60 us" if bench.on_gpu and interpolation == "bilinear" else "",
        )


def rows(bench: Bench) -> Iterator[Row]:
    yield from speed_rows(bench)
    yield from accuracy_rows(bench)
    yield from warp_rows(bench)
