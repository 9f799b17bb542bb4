common_sources = files(
  'device/context.cpp',
  'device/devices.cpp',
  'device/error.cpp',
  'device/fence.cpp',
  'device/fork.cpp',
  'device/pocl_cache.cpp',
  'device/programs.cpp',
  'device/queues.cpp',
  'device/storage.cpp',
  'device/unwinding.cpp',
  'element/caps.cpp',
  'element/captions.cpp',
  'element/colorimetry.cpp',
  'element/delivery.cpp',
  'element/element.cpp',
  'element/filter.cpp',
  'element/filter_events.cpp',
  'element/filter_live.cpp',
  'element/flow_meta.cpp',
  'element/gate.cpp',
  'element/gstocl.cpp',
  'element/holding.cpp',
  'element/import.cpp',
  'element/log.cpp',
  'element/memory.cpp',
  'element/metas.cpp',
  'element/mixer.cpp',
  'element/mixer_class.cpp',
  'element/mixer_events.cpp',
  'element/mixer_pad.cpp',
  'element/mixer_rehearsal.cpp',
  'element/mixer_watch.cpp',
  'element/output_clock.cpp',
  'element/placement.cpp',
  'element/pool.cpp',
  'element/rhythm.cpp',
  'element/properties.cpp',
  'element/row_copy.cpp',
  'element/session.cpp',
  'element/sharing.cpp',
  'element/stretch.cpp',
  'element/tracking.cpp',
  'ops/camera_path.cpp',
  'ops/gaussian.cpp',
  'ops/layer.cpp',
  'ops/layer_formats.cpp',
  'ops/layers.cpp',
  'ops/flo_file.cpp',
  'ops/flow.cpp',
  'ops/flow_estimator.cpp',
  'ops/flow_pyramid.cpp',
  'ops/flow_summary.cpp',
  'ops/interpolator.cpp',
  'ops/moving_regions.cpp',
  'ops/resample.cpp',
  'ops/tone_mapper.cpp',
  'ops/user_effect.cpp',
  'ops/user_kernel.cpp',
  'ops/user_source.cpp',
  'video/format.cpp',
  'video/frame.cpp',
  'video/images.cpp',
  'video/kernels.cpp',
  'video/packing.cpp',
  'video/recorder.cpp',
  'video/source.cpp',
  'video/transfer.cpp',
)

# Everything that our exceptions pass through needs these: see device/unwinding.cpp.
unwinding_flags = (host_machine.cpu_family() == 'arm'
  ? []
  : ['-Wl,--wrap=_Unwind_Resume,--wrap=__gxx_personality_v0']
)

common_library = shared_library(
  'gstocl-1.0',
  common_sources,
  embedded_kernels,
  dependencies: [gst_dependencies, opencl, meson.get_compiler('cpp').find_library('dl', required: false)],
  link_args: unwinding_flags,
  cpp_args: '-fno-semantic-interposition',
  soversion: 1,
  install: true,
)

common = declare_dependency(
  link_with: common_library,
  link_args: unwinding_flags,
  include_directories: '.',
  dependencies: gst_dependencies,
)


# The C interface for applications, and what effect.hpp needs for elements outside this tree.
install_headers('element/gstocl.h', 'element/gstoclflow.h', subdir: 'gstocl-1.0/gst/ocl')
foreach folder, names : {
  'device': ['context', 'devices', 'error', 'fence', 'storage'],
  'video': ['format', 'frame', 'recorder', 'source'],
  'element': ['caps', 'delivery', 'effect', 'element', 'handles', 'holding', 'log', 'placement', 'properties', 'session', 'sharing', 'timing'],
}
  foreach name : names
    install_headers(folder / name + '.hpp', subdir: 'gstocl-1.0' / folder)
  endforeach
endforeach

import('pkgconfig').generate(
  name: 'gstocl-1.0',
  description: 'OpenCL video frames and elements for GStreamer',
  libraries: ['-L${libdir}', '-lgstocl-1.0', unwinding_flags],
  requires: 'gstreamer-video-1.0',
  subdirs: 'gstocl-1.0',
)
