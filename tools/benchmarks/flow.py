"""oclflow's speed and accuracy beside OpenCV's Dense Inverse Search."""

import statistics
from collections.abc import Iterator
from pathlib import Path

from .harness import DATA, HD, Bench, Row, Size, caps, output_of

# Our preset: OpenCV's, and the goals for the error ratio, on a GPU and on a CPU.
PRESETS = {
    "fast": ("ULTRAFAST", "1.0", "300 us", "2x"),
    "balanced": ("FAST", "0.9", "600 us", "2x"),
    "best": ("MEDIUM", "0.7", "2,000 us", "1x"),
}

# time-pipeline cycles through eight frames, and a jump back would be a cut.
THERE_AND_BACK = (0, 1, 2, 3, 4, 3, 2, 1)

# The flows from each frame to the next, for the two programs below.
FLOWS = """
import cv2, itertools, os, subprocess, numpy as np
os.chdir("{folder}")
def ours(frames):
    count, height, width = frames.shape
    np.pad(frames, ((0, 0), (0, 0), (0, -width % 4))).tofile("grey")
    line = "filesrc location=grey ! rawvideoparse format=gray8 width=%d height=%d" % (width, height)
    line += " ! oclflow view=none preset={preset} location=%d.flo ! fakesink"
    subprocess.run(["gst-launch-1.0", "-q", *line.split()], check=True)
    return (cv2.readOpticalFlow("%d.flo" % index) for index in range(1, count))
def theirs(frames):
    search = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_{peer})
    return (search.calc(first, second, None) for first, second in zip(frames, frames[1:]))
"""

# Our error over OpenCV's, in each of the eight flips and turns of a pair.
ERROR_RATIOS = """
pair = [cv2.imread("{pair}/" + name, 0) for name in ("a.png", "b.png")]
coded = cv2.imread("{pair}/flow.png", -1)
truth, valid = (coded[..., [2, 1]] - 32768.0) / 64, coded[..., 0] > 0
for across, down, swapped in itertools.product((1, -1), (1, -1), (False, True)):
    turn = lambda a: a[::down, ::across].swapaxes(0, int(swapped))
    vectors = turn(truth * (across, down))[..., :: -1 if swapped else 1]
    frames = np.array([turn(frame) for frame in pair])
    error = lambda flow: np.linalg.norm(flow - vectors, axis=2)[turn(valid)].mean()
    print(error(next(ours(frames))) / error(next(theirs(frames))))
"""

# How far points end from home, once they are carried through 16 frames and back.
ROUND_TRIP = """
frames = np.fromfile("{path}", np.uint8).reshape(-1, 540, 960)[::4][:16]
frames = np.concatenate([frames, frames[-2::-1]])
home = np.dstack(np.meshgrid(np.linspace(96, 864, 40), np.linspace(54, 486, 24))).astype("f4")
for flows in ours, theirs:
    points = home.copy()
    for flow in flows(frames):
        points += cv2.remap(flow, points, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    print(np.linalg.norm(points - home, axis=2).mean())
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


def graffiti_frames(size: Size, count: int, path: Path) -> bytes:
    """The start of a clip, where the data and a decoder are on this machine."""
    clip = DATA / "video/graffiti-1080p60.mp4" if DATA else None
    if not clip or not clip.exists():
        return b""
    rest = f"! decodebin ! identity eos-after={count}".split()
    return grey_frames(["filesrc", f"location={clip}", *rest], size, path)


def real_clip(path: Path) -> list[bytes]:
    """Every third frame of that."""
    frames, size = graffiti_frames(HD, 15, path), HD[0] * HD[1]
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


def compared(bench: Bench, preset: str, peer: str, program: str) -> list[float]:
    """The numbers that a program prints about our flows and OpenCV's."""
    flows = FLOWS.format(folder=bench.folder.name, preset=preset, peer=peer)
    return [float(word) for word in (bench.opencv_output(flows + program) or "").split()]


def accuracy_rows(bench: Bench) -> Iterator[Row]:
    pairs = sorted(DATA.glob("flow/*")) if DATA and bench.with_peers else []
    for preset, (peer, goal, _, _) in PRESETS.items():
        programs = (ERROR_RATIOS.format(pair=pair) for pair in pairs)
        if ratios := [ratio for one in programs for ratio in compared(bench, preset, peer, one)]:
            case = f"oclflow {preset}, endpoint error on {len(pairs)} pairs in 8 orientations"
            unit = f"of OpenCV DIS {peer.lower()}'s"
            yield Row(f"{case}, mean", statistics.geometric_mean(ratios), goal=goal, unit=unit)
            yield Row(f"{case}, worst", max(ratios), goal="1.0", unit=unit)


def round_trip_rows(bench: Bench) -> Iterator[Row]:
    path = Path(bench.folder.name, "trip.raw")
    if not bench.with_peers or not graffiti_frames((960, 540), 65, path):
        return
    for preset, goal in (("balanced", "0.5"), ("best", "0.25")):
        if errors := compared(bench, preset, "MEDIUM", ROUND_TRIP.format(path=path)):
            case = f"oclflow {preset}, points carried through 16 frames and back"
            yield Row(case, errors[0], {"OpenCV DIS medium": errors[1]}, goal, "px")


def rows(bench: Bench) -> Iterator[Row]:
    yield from speed_rows(bench)
    yield from accuracy_rows(bench)
    yield from round_trip_rows(bench)
