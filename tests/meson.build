test_dependencies = [
  dependency('gstreamer-check-1.0', required: get_option('tests'), disabler: true, include_type: 'system'),
  dependency('gstreamer-app-1.0', required: get_option('tests'), disabler: true, include_type: 'system'),
  dependency('gstreamer-controller-1.0', required: get_option('tests'), disabler: true, include_type: 'system'),
]

test_sources = files(
  'support/check.cpp',
  'support/dma_bufs.cpp',
  'support/elements.cpp',
  'support/glib_locks.cpp',
  'support/image.cpp',
  'support/journal.cpp',
  'support/layers.cpp',
  'support/motion.cpp',
  'support/rig.cpp',
)
foreach folder : ['core', 'contract'] + families
  if fs.is_dir(folder)
    subdir(folder)
  endif
endforeach

layers = []
foreach name, sources : {
  'fault-layer': files('support/fault_layer.cpp'),
  'driver-layer': files('support/driver_layer/buffers.cpp', 'support/driver_layer/device.cpp', 'support/driver_layer/imports.cpp'),
}
  layers += shared_module(
    name,
    sources,
    'support/layer.cpp',
    dependencies: [dependency('threads'), opencl.partial_dependency(compile_args: true)],
    build_by_default: false,
  )
endforeach

subdir('support/cuda')

# Parts of the plugin that tests call directly.
tested_plugin_sources = files('../gst/colour/cube_file.cpp', '../gst/shared/flow/flo_file.cpp', '../gst/shared/loaded.cpp')

# Unoptimised, since it is mostly compiled and waited for.
suite = executable(
  'suite',
  test_sources,
  tested_plugin_sources,
  sample_run_source,
  cpp_pch: '../common/pch/headers.hpp',
  include_directories: ['../gst', '../tools'],
  dependencies: [common, opencl, test_dependencies],
  link_depends: [layers, mock_cuda],
  override_options: ['optimization=0'],
  build_by_default: false,
)

test('suite', suite, env: {'GST_PLUGIN_PATH': meson.project_build_root() / 'gst'}, workdir: meson.project_source_root(), depends: plugin, timeout: 0)
