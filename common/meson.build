common_sources = files(
  'device/context.cpp',
  'device/devices.cpp',
  'device/error.cpp',
  'device/fence.cpp',
  'device/programs.cpp',
  'device/queues.cpp',
  'device/storage.cpp',
  'element/caps.cpp',
  'element/delivery.cpp',
  'element/element.cpp',
  'element/filter.cpp',
  'element/flow_meta.cpp',
  'element/gstocl.cpp',
  'element/import.cpp',
  'element/log.cpp',
  'element/memory.cpp',
  'element/metas.cpp',
  'element/pool.cpp',
  'element/properties.cpp',
  'element/row_copy.cpp',
  'element/session.cpp',
  'element/sharing.cpp',
  'ops/gaussian.cpp',
  'ops/flo_file.cpp',
  'ops/flow.cpp',
  'ops/flow_estimator.cpp',
  'ops/flow_pyramid.cpp',
  'ops/flow_summary.cpp',
  'video/format.cpp',
  'video/frame.cpp',
  'video/images.cpp',
  'video/kernels.cpp',
  'video/recorder.cpp',
  'video/source.cpp',
)

common_library = shared_library(
  'gstocl-1.0',
  common_sources,
  embedded_kernels,
  dependencies: [gst_dependencies, opencl],
  cpp_args: '-fno-semantic-interposition',
  soversion: 0,
  install: true,
)

common = declare_dependency(
  link_with: common_library,
  include_directories: '.',
  dependencies: gst_dependencies,
)

install_headers('element/gstoclflow.h', subdir: 'gstreamer-1.0/gst/ocl')
