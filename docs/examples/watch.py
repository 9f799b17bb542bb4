"""Record only the motion in a video, and classify each moving region: watch.py VIDEO FOLDER.

For a camera, put `v4l2src` in place of `filesrc name=file`, and set no location on it.
"""

import signal
import sys
import warnings

import gi
import numpy as np
from numpy.typing import NDArray

gi.require_version("Gst", "1.0")
from gi.repository import Gst  # noqa: E402

# Without gst-python, that old type is the only way to read an array from a structure.
warnings.filterwarnings("ignore", "GObject.ValueArray")


def classify(seconds: float, region_id: int, box: list[int], pixels: NDArray[np.float32]) -> None:
    """Put your network here. `pixels` has the shape (3, 224, 224), and values from 0 to 1."""
    red, green, blue = pixels.mean(axis=(1, 2))
    print(f"{seconds:.2f} s: region {region_id} at {box}, RGB {red:.2f} {green:.2f} {blue:.2f}")


def numbers(fields: Gst.Structure, name: str) -> list[int]:
    array = fields.get_array(name)[1]
    return [array.get_nth(index) for index in range(array.n_values)]


def on_frame(_pad: Gst.Pad, probe: Gst.PadProbeInfo) -> Gst.PadProbeReturn:
    frame = probe.get_buffer()
    fields = frame.get_custom_meta("GstOclTensorMeta").get_structure()
    if ids := numbers(fields, "ids"):
        values = fields.get_value("tensor")
        items = np.frombuffer(values.extract_dup(0, values.get_size()), np.float32)
        boxes = numbers(fields, "frame-rectangles")
        for index, pixels in enumerate(items.reshape(numbers(fields, "shape"))):
            classify(frame.pts / Gst.SECOND, ids[index], boxes[4 * index : 4 * index + 4], pixels)
    return Gst.PadProbeReturn.OK


Gst.init(None)
pipeline = Gst.parse_launch(
    "filesrc name=file ! decodebin ! oclmotion gate=true"
    " ! ocltensor name=tensor source=regions max-regions=64 width=224 height=224"
    " ! video/x-raw,format=I420 ! x264enc tune=zerolatency ! h264parse ! mpegtsmux"
    " ! multifilesink name=files next-file=key-unit-event"
)
pipeline.get_by_name("file").set_property("location", sys.argv[1])
folder = sys.argv[2].replace("%", "%%")
pipeline.get_by_name("files").set_property("location", f"{folder}/event-%03d.ts")
pipeline.get_by_name("tensor").get_static_pad("src").add_probe(Gst.PadProbeType.BUFFER, on_frame)

# Ctrl-C ends the stream, so that the last file is complete.
signal.signal(signal.SIGINT, lambda *_: pipeline.send_event(Gst.Event.new_eos()))
pipeline.set_state(Gst.State.PLAYING)
ends = Gst.MessageType.EOS | Gst.MessageType.ERROR
while not (end := pipeline.get_bus().timed_pop_filtered(Gst.SECOND // 10, ends)):
    pass
pipeline.set_state(Gst.State.NULL)
sys.exit(end.parse_error()[0].message if end.type == Gst.MessageType.ERROR else 0)
