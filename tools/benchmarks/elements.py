"""What the plugin holds, and a line that makes each element work."""

import re
import subprocess

from .harness import TOP, Size, caps

# For the elements that do no work as they are. "@" is the element with its mode.
TWO_INPUTS = "capsfilter name=in0 ! e. capsfilter name=in1 ! e.{} @ name=e"
RECIPES = {
    "oclblend": TWO_INPUTS.format(""),
    "oclssao": TWO_INPUTS.format("depth"),
    "oclconvert": "@ video-direction=horiz",
    "ocltonemap": "@ local=0.5",
    "oclconvolve": '@ matrix="1 2 1; 2 4 2; 1 2 1"',
    "oclkernel": f"@ location={TOP}/examples/kernels/vignette.cl args=strength=1,tint=0,0,0",
    "oclwarp": "oclflow preset=fast view=none ! @",
    "oclinterpolate": "@ rate=0.5",
}
FOLLOW_MOTION = ("oclflow", "oclwarp", "oclstabilize", "oclinterpolate", "oclmotion")


def inspect(name: str) -> str:
    return subprocess.check_output(["gst-inspect-1.0", "--no-colors", name], text=True)


def working_elements() -> list[str]:
    every = set(re.findall(r"^ +(ocl\w+):", inspect("opencl"), re.MULTILINE))
    return sorted(every - {"oclupload", "ocldownload"})


def modes_of(element: str) -> list[str]:
    """The defaults, then each other value of each of its enums."""
    properties = inspect(element).partition("Element Properties")[2]
    pattern = (
        r'^  ([\w-]+) *:.*\n(?: {5}.*\n)*? +Enum "GstOcl\w+" Default: \d+, "(.*)"\n((?: +\(.*\n)+)'
    )
    return [""] + [
        f"{name}={value}"
        for name, default, values in re.findall(pattern, properties, re.MULTILINE)
        for value in re.findall(r"\): (\S+)", values)
        if value != default and name != "access"
    ]


def job(element: str, video_format: str, size: Size, mode: str = "") -> list[str]:
    """The line, then the caps of each of its inputs."""
    line = RECIPES.get(element, "@").replace("@", f"{element} {mode}")
    inputs = [caps(video_format, size)]
    if "name=in1" in line:
        inputs.append(caps("GRAY16_LE" if "depth" in line else video_format, size))
    return [line, *inputs]


def pattern_for(element: str) -> list[str]:
    """Options for time-pipeline. To an element that follows motion, noise is a cut at every frame."""
    return ["--pan"] * (element in FOLLOW_MOTION)
