"""tools/bench --sweep: every element in each mode, format, size and memory, worst first."""

import functools
import itertools
import random
import re
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass

from benchmarks.harness import BUILD, HD, UHD, Bench, Size, caps

MEMORIES = ("device", "pool", "foreign")
BYTES_A_PIXEL = {
    1.0: "GRAY8",
    1.5: "NV12 NV21 I420 YV12",
    2.0: "GRAY16_LE Y42B YUY2 UYVY",
    3.0: "Y444 P010_10LE I420_10LE RGB BGR",
    4.0: "I422_10LE RGBA BGRA ARGB ABGR RGBx BGRx xRGB xBGR",
    8.0: "RGBA64_LE",
}
FORMATS = {name: size for size, names in BYTES_A_PIXEL.items() for name in names.split()}

# For the elements that do no work as they are. "@" is the element with its mode.
TWO_INPUTS = "capsfilter name=in0 ! e. capsfilter name=in1 ! e.{} @ name=e"
RECIPES = {
    "oclblend": TWO_INPUTS.format(""),
    "oclssao": TWO_INPUTS.format("depth"),
    "oclconvert": "@ video-direction=horiz",
    "ocltonemap": "@ local=0.5",
    "oclconvolve": '@ matrix="1 2 1; 2 4 2; 1 2 1"',
    "oclkernel": f"@ location={BUILD.parent}/examples/kernels/vignette.cl",
    "oclwarp": "oclflow preset=fast view=none ! @",
    "oclinterpolate": "@ rate=0.5",
}


@dataclass(frozen=True)
class Case:
    element: str
    mode: str
    video_format: str
    size: Size
    memory: str


def inspect(name: str) -> str:
    return subprocess.check_output(["gst-inspect-1.0", "--no-colors", name], text=True)


def modes_of(element: str) -> list[str]:
    """The defaults, then each other value of each of its enums."""
    properties = inspect(element).partition("Element Properties")[2]
    pattern = (
        r'^  ([\w-]+) *:.*\n(?: {5,}.*\n)*? +Enum "GstOcl\w+" Default: \d+, "(.*)"\n((?: +\(.*\n)+)'
    )
    return [""] + [
        f"{name}={value}"
        for name, default, values in re.findall(pattern, properties, re.MULTILINE)
        for value in re.findall(r"\): (\S+)", values)
        if value != default and name != "access"
    ]


def cases_of(element: str, sizes: list[Size], quick: bool) -> Iterator[Case]:
    modes = modes_of(element)
    for mode, video_format, size, memory in itertools.product(modes, FORMATS, sizes, MEMORIES):
        changes = (mode != "") + (video_format != "NV12") + (size != HD) + (memory != "device")
        if changes <= 1 or not quick:
            yield Case(element, mode, video_format, size, memory)


@functools.cache
def limits(frame_bytes: int) -> list[float]:
    """Microseconds for a copy kernel, and for the link."""
    output = subprocess.check_output([BUILD / "tools/time-limits", str(frame_bytes)], text=True)
    return [float(word) for word in output.split()]


def measure(bench: Bench, case: Case) -> tuple[float, float]:
    """Our time and the limit, which counts one frame in and one out."""
    line = RECIPES.get(case.element, "@").replace("@", f"{case.element} {case.mode}")
    inputs = [caps(case.video_format, case.size)]
    if "name=in1" in line:
        inputs.append(caps("GRAY16_LE", case.size) if "depth" in line else inputs[0])
    copy, link = limits(int(FORMATS[case.video_format] * case.size[0] * case.size[1]))
    time = bench.pipeline(line, *inputs, memory=case.memory)
    return time, copy if case.memory == "device" else link


def sweep(bench: Bench, elements: list[str], quick: bool) -> None:
    odd = (random.randrange(1001, 2000, 2), random.randrange(601, 1100, 2))
    sizes = [(320, 240), (1366, 768), HD, UHD, odd]
    every = set(re.findall(r"^ +(ocl\w+):", inspect("opencl"), re.MULTILINE))
    chosen = elements or sorted(every - {"oclupload", "ocldownload"})
    cases = [case for element in chosen for case in cases_of(element, sizes, quick)]

    results = []
    for index, case in enumerate(cases, 1):
        print(f"\r{index} of {len(cases)}", end="", file=sys.stderr)
        results.append((*measure(bench, case), case))

    print(f"\nDevice: {bench.device}. The limit is a copy kernel, or from the host the link.\n")
    print("| element | format | size | memory | us | limit | ratio |\n" + "|---" * 7 + "|")
    for time, limit, case in sorted(results, key=lambda result: -result[0] / result[1]):
        print(
            f"| {case.element} {case.mode} | {case.video_format} | {case.size[0]}x{case.size[1]} "
            f"| {case.memory} | {time:,.0f} | {limit:,.0f} | {time / limit:.1f} |"
        )
