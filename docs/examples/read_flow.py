"""Read a video's optical flow into numpy, and print how it moves: read_flow.py VIDEO."""

import sys

import gi
import numpy as np

gi.require_version("Gst", "1.0")
from gi.repository import Gst  # noqa: E402

Gst.init(None)
pipeline = Gst.parse_launch(
    "filesrc name=file ! decodebin ! oclflow view=none ! appsink name=out sync=false max-buffers=2"
)
pipeline.get_by_name("file").set_property("location", sys.argv[1])
pipeline.set_state(Gst.State.PLAYING)
out, bus = pipeline.get_by_name("out"), pipeline.get_bus()

while not (error := bus.pop_filtered(Gst.MessageType.ERROR)):
    if sample := out.emit("try-pull-sample", Gst.SECOND):
        fields = sample.get_buffer().get_custom_meta("GstOclFlowMeta").get_structure()
        vectors = fields.get_value("flow")
        flow = np.frombuffer(vectors.extract_dup(0, vectors.get_size()), np.float32)
        flow = flow.reshape(fields.get_value("height"), fields.get_value("width"), 2)
        speed = np.hypot(flow[..., 0], flow[..., 1])
        print(f"{np.mean(speed > 1):.1%} of the picture moves, at up to {speed.max():.1f} px")
    elif out.get_property("eos"):
        break

pipeline.set_state(Gst.State.NULL)
sys.exit(error.parse_error()[0].message if error else 0)
