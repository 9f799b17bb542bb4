test_dependencies = [
  dependency('gstreamer-check-1.0', required: get_option('tests'), disabler: true, include_type: 'system'),
  dependency('gstreamer-app-1.0', required: get_option('tests'), disabler: true, include_type: 'system'),
  dependency('gstreamer-controller-1.0', required: get_option('tests'), disabler: true, include_type: 'system'),
]

test_sources = files(
  'support/check.cpp',
  'support/elements.cpp',
  'support/glib_locks.cpp',
  'support/image.cpp',
  'support/journal.cpp',
  'support/motion.cpp',
  'support/rig.cpp',
)
foreach folder : ['core', 'contract'] + families
  if fs.is_dir(folder)
    subdir(folder)
  endif
endforeach

fault_layer = shared_module(
  'fault-layer',
  'support/fault_layer.cpp',
  dependencies: [dependency('threads'), opencl.partial_dependency(compile_args: true)],
  build_by_default: false,
)

subdir('support/cuda')

# Parts of the plugin that tests call directly.
tested_plugin_sources = files('../gst/shared/flow/flo_file.cpp', '../gst/shared/loaded.cpp')

# Unoptimised, since it is mostly compiled and waited for.
suite = executable(
  'suite',
  test_sources,
  tested_plugin_sources,
  cpp_pch: '../common/pch/headers.hpp',
  include_directories: '../gst',
  dependencies: [common, opencl, test_dependencies],
  link_depends: [fault_layer, mock_cuda],
  override_options: ['optimization=0'],
  build_by_default: false,
)

test('suite', suite, env: {'GST_PLUGIN_PATH': meson.project_build_root() / 'gst'}, workdir: meson.project_source_root(), depends: plugin, timeout: 0)
