"""Give each frame's tensor to PyTorch on an NVIDIA GPU, with no download: to_torch.py SOURCE.

SOURCE is the start of a pipeline, such as "filesrc location=in.mp4 ! decodebin". This needs only
ctypes, so it runs in any environment that PyTorch does.
"""

import sys
from collections.abc import Iterator
from ctypes import CDLL, POINTER, Structure, byref, c_char_p, c_int, c_size_t, c_uint64, c_void_p
from typing import Any

import torch


class GError(Structure):
    _fields_ = (("domain", c_int), ("code", c_int), ("message", c_char_p))


def function(library: CDLL, name: str, result: Any, *arguments: Any) -> Any:
    found = library[name]
    found.restype, found.argtypes = result, arguments
    return found


# A library also finds the symbols of those that it links to.
gst = CDLL("libgstapp-1.0.so.0")
gst.gst_init(None, None)
gst.gst_plugin_load_by_name(b"opencl")  # It loads the next library, wherever that is.
ocl = CDLL("libgstocl-1.0.so.1")
P = c_void_p
parse_launch = function(gst, "gst_parse_launch", P, c_char_p, P)
by_name = function(gst, "gst_bin_get_by_name", P, P, c_char_p)
set_state = function(gst, "gst_element_set_state", c_int, P, c_int)
bus_of = function(gst, "gst_element_get_bus", P, P)
pop_message = function(gst, "gst_bus_pop_filtered", P, P, c_int)
parse_error = function(gst, "gst_message_parse_error", None, P, P, P)
pull_sample = function(gst, "gst_app_sink_try_pull_sample", P, P, c_uint64)
has_ended = function(gst, "gst_app_sink_is_eos", c_int, P)
buffer_of = function(gst, "gst_sample_get_buffer", P, P)
meta_of = function(gst, "gst_buffer_get_custom_meta", P, P, c_char_p)
fields_of = function(gst, "gst_custom_meta_get_structure", P, P)
field = function(gst, "gst_structure_get_value", P, P, c_char_p)
entry = function(gst, "gst_value_array_get_value", P, P, c_int)
as_int = function(gst, "g_value_get_int", c_int, P)
as_string = function(gst, "g_value_get_string", c_char_p, P)
as_buffer = function(gst, "g_value_get_boxed", P, P)
unref = function(gst, "gst_mini_object_unref", None, P)
new_copier = function(ocl, "gst_ocl_cuda_copier_new", P)
copy = function(ocl, "gst_ocl_cuda_copier_copy", c_int, P, P, P, c_size_t, P, P)
free_copier = function(ocl, "gst_ocl_cuda_copier_free", None, P)
NULL, PLAYING, ERROR, SECOND = 1, 4, 2, 10**9


def to_torch(copier: int, frame: int) -> torch.Tensor:
    fields = fields_of(meta_of(frame, b"GstOclTensorMeta"))
    shape = [as_int(entry(field(fields, b"shape"), index)) for index in range(4)]
    dtype = getattr(torch, as_string(field(fields, b"type")).decode())
    tensor = torch.empty(shape, dtype=dtype, device="cuda")
    values, error = as_buffer(field(fields, b"tensor")), POINTER(GError)()
    stream = torch.cuda.current_stream().cuda_stream
    if not copy(copier, values, tensor.data_ptr(), tensor.nbytes, stream, byref(error)):
        raise RuntimeError(error[0].message.decode())
    return tensor


def tensors(line: str) -> Iterator[torch.Tensor]:
    """`line` ends with ocltensor. The caps after it keep the video on the device as well."""
    line += " ! video/x-raw(memory:OpenCL) ! appsink name=out sync=false max-buffers=2"
    error = POINTER(GError)()
    pipeline = parse_launch(line.encode(), byref(error))
    if error:
        raise RuntimeError(error[0].message.decode())
    out, bus, copier = by_name(pipeline, b"out"), bus_of(pipeline), new_copier()
    set_state(pipeline, PLAYING)
    try:
        while not (message := pop_message(bus, ERROR)):
            if sample := pull_sample(out, SECOND):
                tensor = to_torch(copier, buffer_of(sample))
                unref(sample)
                yield tensor
            elif has_ended(out):
                return
        parse_error(message, byref(error), None)
        raise RuntimeError(error[0].message.decode())
    finally:
        set_state(pipeline, NULL)
        free_copier(copier)


if __name__ == "__main__":
    for images in tensors(f"{sys.argv[1]} ! ocltensor"):
        # Put your network here.
        print(images.device, list(images.shape), images.mean(dim=(0, 2, 3)).tolist())
