#!/usr/bin/env bash
# Installs $BUILD into a folder of its own, builds the guide's example against that, and runs it.
set -euo pipefail
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
meson install -C "$BUILD" --quiet --no-rebuild --destdir "$stage"
tests=$(realpath "$(dirname "$0")/..")
cp -r "$tests/../examples/bright" "$stage/example"
cd "$stage"

folder_of() { dirname "$(find "$stage" -name "$1")"; }
PKG_CONFIG_PATH=$(folder_of gstocl-1.0.pc):${PKG_CONFIG_PATH:-}
LD_LIBRARY_PATH=$(folder_of libgstocl-1.0.so):${LD_LIBRARY_PATH:-}
GST_PLUGIN_PATH=$(folder_of libgstopencl.so):$stage/built
export PKG_CONFIG_PATH LD_LIBRARY_PATH GST_PLUGIN_PATH
sed -i "s|^prefix=|prefix=$stage|" "$(find "$stage" -name gstocl-1.0.pc)"
meson setup built example >/dev/null
ninja -C built

read -ra flags < <(pkg-config --cflags gstocl-1.0)
for header in "$(folder_of gstocl.h)"/*.h; do
    cc -fsyntax-only -Wall -Werror "${flags[@]}" -include "$header" -x c /dev/null
done

gst-launch-1.0 -q videotestsrc num-buffers=1 pattern=solid-color foreground-color=0xff102030 \
    ! video/x-raw,format=RGBA,width=1,height=1 ! oclupload ! oclbright gain=2 ! filesink location=pixel
[ "$(od -An -tx1 pixel)" = " 20 40 60 ff" ]

# With a broken kernel, an exception passes through the example's own code.
[ -z "${GST_OCL_TEST_BARE:-}" ] || exit 0
echo nonsense >>example/bright.cl
ninja -C built
for raiser in libgcc libunwind; do
    /usr/bin/python3 "$tests/support/two_unwinders.py" "$raiser" \
        'videotestsrc num-buffers=1 ! oclbright ! fakesink' | grep CL_BUILD_PROGRAM_FAILURE
done
