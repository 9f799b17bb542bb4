# shellcheck shell=bash
# Sourced by the scripts in this folder: it moves to the top of the tree, and installs and builds.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

# Installs those of the Debian or Ubuntu packages that are missing.
need_packages() {
    command -v dpkg-query >/dev/null || return 0
    local package missing=() as_root=()
    for package; do
        [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] ||
            missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    [ "$(id -u)" = 0 ] || as_root=(sudo)
    echo "Installing ${missing[*]}"
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# Builds the plugin, and any further targets, in $BUILD (default: build), and has GStreamer use it.
build_plugin() {
    need_packages g++ meson ninja-build pkg-config libgstreamer1.0-dev \
        libgstreamer-plugins-base1.0-dev ocl-icd-opencl-dev opencl-clhpp-headers pocl-opencl-icd \
        gstreamer1.0-tools gstreamer1.0-plugins-base gstreamer1.0-plugins-good \
        gstreamer1.0-plugins-bad gstreamer1.0-plugins-ugly gstreamer1.0-libav gstreamer1.0-x
    BUILD=$(realpath -m "${BUILD:-build}")
    local options
    read -ra options <<<"${MESON_OPTIONS:-}"
    [ -e "$BUILD/build.ninja" ] || meson setup "$BUILD" "${options[@]}" >/dev/null
    ninja -C "$BUILD" product "$@"
    export GST_PLUGIN_PATH=$BUILD/gst
}
