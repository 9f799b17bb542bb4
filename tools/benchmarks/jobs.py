"""Whole jobs from files, start-up and decoding included, beside FFmpeg and stock GStreamer."""

import os
import shlex
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from .harness import DATA, Bench, Row, output_of
from .tonemap import OPENCL_HABLE, ZSCALE_HABLE

FRAMES = 240
CORNERS = ((0, 0), (960, 0), (0, 540), (960, 540))
IN_CUDA = "video/x-raw(memory:CUDAMemory)"
STREAM_GOALS = {1: "97% of its rate", 4: "95% of its rate", 7: "80% of its rate"}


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


def compared(
    bench: Bench, case: str, ours: str, peers: dict[str, str], goal: str = "faster than its peers"
) -> Iterator[Row]:
    if spent := each_frame(ours):
        others = {name: each_frame(line) for name, line in peers.items() if bench.with_peers}
        yield Row(case, spent, others, goal)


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
    yield from compared(bench, case, wall("oclblend mode=over"), peers, "1x FFmpeg")


class Playing(NamedTuple):
    microseconds: float
    cores: float


def playing(line: str, frames: int) -> Playing | None:
    """The time for each frame and the cores in use, without start-up, which takes CUDA seconds."""
    command = ["gst-launch-1.0", *shlex.split(line)]
    marks = []
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, env=os.environ | {"LC_ALL": "C"}
    ) as process:
        for text in process.stdout or ():
            if text.startswith(("Setting pipeline to PLAYING", "Got EOS")):
                fields = Path(f"/proc/{process.pid}/stat").read_text("ascii").split()
                busy = (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")
                marks.append((time.perf_counter(), busy))
    if process.returncode != 0:
        return None
    seconds, busy = (end - start for start, end in zip(*marks, strict=True))
    return Playing(1e6 * seconds / frames, busy / seconds)


def repeated(bench: Bench, clip: Path, codec: str, least_frames: int) -> tuple[str, int]:
    """The start of a pipeline that decodes the clip over and over on NVDEC, and its frame count."""
    result = Path(bench.folder.name, f"{clip.stem}.{codec}")
    stream = f"video/x-{codec},stream-format=byte-stream"
    line = f"qtdemux ! {codec}parse ! {stream},alignment=au ! identity silent=false ! filesink"
    source = ["gst-launch-1.0", "-v", "filesrc", f"location={clip}", "!"]
    log = subprocess.check_output([*source, *line.split(), f"location={result}"], text=True)
    frames = log.count("last-message = chain")
    times = -(-least_frames // frames)
    result.write_bytes(result.read_bytes() * times)
    decode = f"{stream},framerate=60/1 ! {codec}parse ! nv{codec}dec"
    return f"filesrc blocksize=65536 location={shlex.quote(str(result))} ! {decode}", frames * times


def hdr_clip_in_4k(bench: Bench, smaller: Path) -> Path | None:
    """The file that HDR_4K_CLIP names, or else the smaller clip, enlarged and encoded again."""
    if given := os.environ.get("HDR_4K_CLIP"):
        return Path(given)
    result = Path(bench.folder.name, "hdr-4k.mp4")
    tags = "colorprim=bt2020:transfer=smpte2084:colormatrix=bt2020nc:max-cll=1000,200"
    encode = f"-s 3840x2160 -c:v libx265 -preset ultrafast -b:v 20M -x265-params {tags}"
    done = output_of(["ffmpeg", "-stream_loop", "2", "-i", smaller, "-an", *encode.split(), result])
    return None if done is None else result


def played(
    bench: Bench, case: str, frames: int, ours: str, peers: dict[str, str], goals: tuple[str, str]
) -> Iterator[Row]:
    """A row for the time and a row for the cores."""
    if own := playing(ours, frames):
        runs = {name: playing(line, frames) for name, line in peers.items() if bench.with_peers}
        others = {name: run for name, run in runs.items() if run}
        times: dict[str, float | None] = {name: run.microseconds for name, run in others.items()}
        cores: dict[str, float | None] = {name: run.cores for name, run in others.items()}
        yield Row(case, own.microseconds, times, goals[0])
        yield Row("the same, CPU load", own.cores, cores, goals[1], "cores")


def cuda_hdr_rows(bench: Bench, clip: Path) -> Iterator[Row]:
    decode, frames = repeated(bench, clip, "h265", 1200)
    for count, goal in STREAM_GOALS.items():
        case = f"NVDEC 4K HDR10 to SDR in CUDA memory, {count} at once"
        ours = f"{decode} ! ocltonemap ! {IN_CUDA} ! fakesink " * count
        alone = {"decoding alone": f"{decode} ! {IN_CUDA} ! fakesink " * count}
        yield from played(bench, case, frames, ours, alone, (goal, "0.4 cores" * (count == 1)))


def cuda_wall_rows(bench: Bench, clip: Path) -> Iterator[Row]:
    decode, frames = repeated(bench, clip, "h264", 900)

    def wall(mixer: str) -> str:
        tiles = " ".join(
            f"sink_{n}::xpos={n % 4 * 960} sink_{n}::ypos={n // 4 * 540} "
            f"sink_{n}::width=960 sink_{n}::height=540"
            for n in range(16)
        )
        feeds = " ".join(f"{decode} ! mix.sink_{n}" for n in range(16))
        return f"{mixer} name=mix {tiles} ! {IN_CUDA},format=NV12 ! fakesink {feeds}"

    peers = {
        "cudacompositor": wall("cudacompositor"),
        "decoding alone": f"{decode} ! {IN_CUDA} ! fakesink " * 16,
    }
    case = "NVDEC sixteen 1080p H.264 clips into a 4K wall in CUDA memory"
    goal = "level with cudacompositor"
    yield from played(bench, case, frames, wall("oclblend mode=over"), peers, (goal, goal))


def has_cuda_memory() -> bool:
    probe = ["gst-inspect-1.0", "--exists", "--atleast-version=1.24", "nvh265dec"]
    return subprocess.run(probe, check=False).returncode == 0


def rows(bench: Bench) -> Iterator[Row]:
    if DATA and (clip := lengthened(bench, DATA / "hdr/rooftop-hdr10.mp4")):
        yield from hdr_rows(bench, clip)
    if DATA and (clip := lengthened(bench, DATA / "video/graffiti-1080p60.mp4")):
        yield from wall_rows(bench, clip)
    if DATA and bench.on_gpu and has_cuda_memory():
        if large := hdr_clip_in_4k(bench, DATA / "hdr/rooftop-hdr10.mp4"):
            yield from cuda_hdr_rows(bench, large)
        yield from cuda_wall_rows(bench, DATA / "video/graffiti-1080p60.mp4")
