#!/usr/bin/env bash
# Runs where vivid, Linux's virtual V4L2 driver, is a camera at /dev/video0 and a display at
# /dev/video1: tests/core/camera.sh BUILD
set -euo pipefail
build=$1
export GST_PLUGIN_PATH=$build/gst GST_DEBUG=oclconvert:5 GST_DEBUG_NO_COLOR=1
cd "$(mktemp -d)"

# Runs a pipeline whose log must hold the text in $1.
expect() {
    if ! gst-launch-1.0 -q "${@:2}" 2>log || ! grep -F "$1" log; then
        tail -n 12 log | cut -c -250
        return 1
    fi
}

for driver in cpu mali intel; do
    echo "With $driver"
    [ $driver = cpu ] ||
        export OPENCL_LAYERS=$build/tests/libdriver-layer.so GST_OCL_TEST_DRIVER=$driver
    expect 'sink: dma-buf in place' v4l2src io-mode=dmabuf num-buffers=16 ! \
        video/x-raw,format=NV12,width=320,height=180 ! tee name=camera \
        camera. ! queue ! videoflip video-direction=vert ! filesink location=expected \
        camera. ! queue ! oclconvert video-direction=vert ! filesink location=flipped
    test -s expected
    cmp expected flipped
    expect 'src: dma-buf in place' videotestsrc num-buffers=16 ! \
        video/x-raw,format=NV12,width=320,height=180 ! oclconvert video-direction=vert ! \
        video/x-raw,format=NV12 ! v4l2sink device=/dev/video1 io-mode=dmabuf sync=false
    if grep 'cannot be written' log; then exit 1; fi
done
