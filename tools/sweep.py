"""tools/bench --sweep: every element in each mode, format, size and route, worst first."""

import functools
import itertools
import random
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace

from benchmarks.elements import TWO_INPUTS, job, modes_of, pixels_for, working_elements
from benchmarks.harness import BUILD, HD, UHD, Bench, Size, looped

ROUTES = ("device", "pool", "foreign", "app", "gst-launch")
SMALL: Size = (320, 240)
LIGHT = ("oclsobel", "oclscharr", "oclconvert", "oclblend")


# By bytes a pixel. After the colon is FFmpeg's name.
FORMAT_TABLE = {
    1.0: "GRAY8:gray",
    1.5: "NV12:nv12 NV21:nv21 I420:yuv420p YV12:yuv420p",
    2.0: "GRAY16_LE:gray16le GRAY16_BE:gray16be Y42B:yuv422p YUY2:yuyv422 UYVY:uyvy422",
    3.0: "Y444:yuv444p P010_10LE:p010le I420_10LE:yuv420p10le RGB:rgb24 BGR:bgr24",
    4.0: "I422_10LE:yuv422p10le RGBA:rgba BGRA:bgra ARGB:argb ABGR:abgr "
    "RGBx:rgb0 BGRx:bgr0 xRGB:0rgb xBGR:0bgr",
    8.0: "RGBA64_LE:rgba64le",
}
FORMATS = {
    pair.split(":")[0]: (size, pair.split(":")[1])
    for size, pairs in FORMAT_TABLE.items()
    for pair in pairs.split()
}

# The same work as an element's recipe in its default mode.
STOCK_PEERS = {
    "oclconvert": "videoflip video-direction=horiz",
    "oclblend": TWO_INPUTS.format("").replace("@", "compositor sink_1::alpha=0.5"),
}
FFMPEG_PEERS = {
    "oclsobel": "sobel=planes=1",
    "oclscharr": "scharr=planes=1",
    "oclblur": "gblur=sigma=3",
    "oclbilateral": "bilateral=sigmaS=3:sigmaR=0.1",
    "oclconvolve": "convolution=" + ":".join(["1 2 1 2 4 2 1 2 1"] * 3 + ["0 0 0 0 1 0 0 0 0"]),
    "oclkernel": "vignette",
    "oclstabilize": "deshake",
}


@dataclass(frozen=True)
class Case:
    element: str
    mode: str
    video_format: str
    size: Size
    route: str

    @property
    def frame_bytes(self) -> int:
        return int(FORMATS[self.video_format][0] * self.size[0] * self.size[1])

    def cells(self) -> str:
        name = f"{self.element} {self.mode}".strip()
        return f"| {name} | {self.video_format} | {self.size[0]}x{self.size[1]} | {self.route} "


def cases_of(element: str, sizes: list[Size], quick: bool) -> Iterator[Case]:
    modes = modes_of(element)
    for mode, video_format, size, route in itertools.product(modes, FORMATS, sizes, ROUTES):
        changes = (mode != "") + (video_format != "NV12") + (size != HD) + (route != "device")
        if changes <= 1 or not quick:
            yield Case(element, mode, video_format, size, route)


@functools.cache
def limits(frame_bytes: int) -> list[float]:
    """Microseconds for a copy kernel, and for the link."""
    output = subprocess.check_output([BUILD / "tools/time-limits", str(frame_bytes)], text=True)
    return [float(word) for word in output.split()]


def limit(case: Case) -> float:
    """It counts one frame in and one out."""
    return limits(case.frame_bytes)[case.route != "device"]


def measure(bench: Bench, case: Case) -> float:
    work = job(case.element, case.video_format, case.size, case.mode)
    if case.route == "gst-launch":
        return bench.launched(*work)
    pixels = pixels_for(bench, case.element, work[1])
    return bench.pipeline(*work, memory=case.route, pixels=pixels)


@functools.cache
def peer(bench: Bench, element: str, video_format: str, size: Size) -> float | None:
    """On the CPU, from system memory to system memory, with any conversion that it needs."""
    if element in STOCK_PEERS:
        inputs = job(element, video_format, size)[1:]
        return bench.gstreamer(f"{STOCK_PEERS[element]} ! {inputs[0]}", *inputs)
    if element in FFMPEG_PEERS:
        name = FORMATS[video_format][1]
        graph = f"{looped(name, size)},{FFMPEG_PEERS[element]},format={name}"
        return bench.ffmpeg(graph, 60_000_000 // (size[0] * size[1]))
    return None


def broken_bounds(times: dict[Case, float], on_gpu: bool) -> Iterator[tuple[Case, str]]:
    def cost(case: Case) -> float:
        return times[case] / case.frame_bytes

    for case, time in times.items():
        if (nv12 := replace(case, video_format="NV12")) in times and cost(case) > 2 * cost(nv12):
            yield case, f"{cost(case) / cost(nv12):.1f} times NV12's time a byte, for 2"
        if case.size[0] % 2 and (ratio := cost(case) / cost(replace(case, size=HD))) > 1.3:
            yield case, f"{ratio:.1f} times 1080p's time a pixel, for 1.3"
        if case.element not in LIGHT:
            continue
        most = {(SMALL, "device"): 25.0 if on_gpu else 100.0}
        if on_gpu:
            most |= {(UHD, "device"): 2 * limit(case), (UHD, "pool"): 1.3 * limit(case)}
        if time > (bound := most.get((case.size, case.route), time)):
            yield case, f"{time:.0f} us, for {bound:.0f}"


def sweep(bench: Bench, elements: list[str], quick: bool) -> None:
    odd = (random.randrange(1001, 2000, 2), random.randrange(601, 1100, 2))
    sizes = [SMALL, (1366, 768), HD, UHD, odd]
    cases = [c for name in elements or working_elements() for c in cases_of(name, sizes, quick)]

    times, rows = {}, []
    for index, case in enumerate(cases, 1):
        time = times[case] = measure(bench, case)
        other = None if case.mode else peer(bench, case.element, case.video_format, case.size)
        against = f"{other:,.0f} ({other / time:.1f}x)" if other else ""
        ratio = time / limit(case)
        cells = f"| {time:,.0f} | {limit(case):,.0f} | {ratio:.1f} | {against} |"
        rows.append((ratio, case.cells() + cells))
        print(f"{index} of {len(cases)} {rows[-1][1]}", file=sys.stderr)

    print(f"Device: {bench.device}. The limit is a copy kernel, or from the host the link.\n")
    print("| element | format | size | route | us | limit | ratio | peer |\n" + "|---" * 8 + "|")
    for _, row in sorted(rows, reverse=True):
        print(row)
    print("\n| element | format | size | route | beyond its bound |\n" + "|---" * 5 + "|")
    for case, excess in broken_bounds(times, bench.on_gpu):
        print(f"{case.cells()}| {excess} |")
