"""Whole jobs from files, start-up and decoding included, beside FFmpeg and stock GStreamer."""

import shlex
import time
from collections.abc import Iterator
from pathlib import Path

from .harness import DATA, Bench, Row, output_of
from .tonemap import OPENCL_HABLE, ZSCALE_HABLE

FRAMES = 240
CORNERS = ((0, 0), (960, 0), (0, 540), (960, 540))


def each_frame(command: str) -> float | None:
    """The better of two runs, since the first may compile kernels."""
    times = []
    for _ in range(2):
        start = time.perf_counter()
        if output_of(shlex.split(command)) is None:
            return None
        times.append(time.perf_counter() - start)
    return 1e6 * min(times) / FRAMES


def lengthened(bench: Bench, clip: Path) -> str | None:
    """The clip's own packets, over and over."""
    result = Path(bench.folder.name, clip.name)
    loop = ["-stream_loop", "-1", "-i", str(clip), "-an", "-c", "copy", "-frames:v", str(FRAMES)]
    done = output_of(["ffmpeg", "-v", "error", *loop, "-y", result])
    return None if done is None else shlex.quote(str(result))


def compared(bench: Bench, case: str, ours: str, peers: dict[str, str]) -> Iterator[Row]:
    if spent := each_frame(ours):
        others = {name: each_frame(line) for name, line in peers.items() if bench.with_peers}
        yield Row(case, spent, others, "faster than its peers")


def hdr_rows(bench: Bench, clip: str) -> Iterator[Row]:
    decode = f"gst-launch-1.0 -q filesrc location={clip} ! qtdemux ! h265parse ! avdec_h265 ! queue"
    small = "video/x-raw,format=I420,width=1280,height=720"
    peers = {
        "FFmpeg": f"ffmpeg -v error -i {clip} -vf zscale=1280:720,{ZSCALE_HABLE} -f null -",
        "stock GStreamer, which maps no tones": (
            f"{decode} ! videoconvertscale n-threads=0 ! {small} ! fakesink"
        ),
        "decoding alone": f"{decode} ! fakesink",
    }
    if bench.on_gpu:
        peers["FFmpeg with OpenCL"] = (
            f"ffmpeg -v error -init_hw_device opencl=cl -filter_hw_device cl -i {clip} "
            f"-vf scale=1280:720,format=p010,hwupload,{OPENCL_HABLE},hwdownload,format=nv12 -f null -"
        )
    ours = f"{decode} ! oclconvert ! {small},colorimetry=bt709 ! fakesink"
    yield from compared(bench, "decode 1080p HDR10, and make it 720p SDR", ours, peers)


def wall_rows(bench: Bench, clip: str) -> Iterator[Row]:
    decode = f"filesrc location={clip} ! qtdemux ! h264parse ! avdec_h264 ! queue"

    def wall(mixer: str) -> str:
        tiles = " ".join(
            f"sink_{n}::xpos={x} sink_{n}::ypos={y} sink_{n}::width=960 sink_{n}::height=540"
            for n, (x, y) in enumerate(CORNERS)
        )
        feeds = " ".join(f"{decode} ! mix.sink_{n}" for n in range(4))
        return f"gst-launch-1.0 -q {mixer} name=mix {tiles} ! video/x-raw ! fakesink {feeds}"

    scaled = "".join(f"[{n}:v]scale=960:540:flags=area[t{n}];" for n in range(4))
    graph = f"{scaled}[t0][t1][t2][t3]xstack=grid=2x2"
    peers = {
        "FFmpeg": f"ffmpeg -v error {f'-i {clip} ' * 4}-filter_complex {graph} -f null -",
        "compositor": wall("compositor background=black"),
        "decoding alone": "gst-launch-1.0 -q " + f"{decode} ! fakesink " * 4,
    }
    case = "decode four 1080p H.264 clips into a 1080p wall"
    yield from compared(bench, case, wall("oclblend mode=over"), peers)


def rows(bench: Bench) -> Iterator[Row]:
    if DATA and (clip := lengthened(bench, DATA / "hdr/rooftop-hdr10.mp4")):
        yield from hdr_rows(bench, clip)
    if DATA and (clip := lengthened(bench, DATA / "video/graffiti-1080p60.mp4")):
        yield from wall_rows(bench, clip)
