"""Prints a pipeline's error, in a process whose libraries are bound to different unwinders.

Usage: two_unwinders.py libgcc|libunwind PIPELINE. libstdc++ raises exceptions with the one that is
named, and whatever is loaded later finds the other first.
"""

import ctypes
import subprocess
import sys
import tempfile

LIBRARIES = {"libgcc": "libgcc_s.so.1", "libunwind": "libunwind.so.8"}


def load_unwinders(raiser: str) -> None:
    first = LIBRARIES[raiser]
    (second,) = set(LIBRARIES.values()) - {first}
    # Like a Python extension, this library brings libstdc++ in within a scope of its own.
    with tempfile.TemporaryDirectory() as folder:
        extension = f"{folder}/extension.so"
        needed = ["-Wl,--no-as-needed", f"-l:{first}", "-lstdc++"]
        subprocess.run(["cc", "-shared", "-o", extension, *needed], check=True)
        ctypes.CDLL(extension, ctypes.RTLD_LOCAL)
    ctypes.CDLL(second, ctypes.RTLD_GLOBAL)


def print_error(line: str) -> None:
    import gi

    gi.require_version("Gst", "1.0")
    from gi.repository import Gst

    Gst.init(None)
    pipeline = Gst.parse_launch(line)
    pipeline.set_state(Gst.State.PLAYING)
    message = pipeline.get_bus().timed_pop_filtered(
        Gst.CLOCK_TIME_NONE, Gst.MessageType.ERROR | Gst.MessageType.EOS
    )
    pipeline.set_state(Gst.State.NULL)
    print(message.parse_error()[0].message)


if __name__ == "__main__":
    load_unwinders(sys.argv[1])
    print_error(sys.argv[2])
