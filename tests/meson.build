test_dependencies = [
  dependency('gstreamer-check-1.0', required: get_option('tests'), disabler: true, include_type: 'system'),
  dependency('gstreamer-app-1.0', required: get_option('tests'), disabler: true, include_type: 'system'),
  dependency('gstreamer-controller-1.0', required: get_option('tests'), disabler: true, include_type: 'system'),
]

test_sources = files(
  'blur.cpp',
  'devices.cpp',
  'edges.cpp',
  'every_element.cpp',
  'flow.cpp',
  'flow_output.cpp',
  'formats.cpp',
  'memory.cpp',
  'streaming.cpp',
  'support/check.cpp',
  'support/elements.cpp',
  'support/image.cpp',
  'support/motion.cpp',
  'support/rig.cpp',
  'warp.cpp',
)

# Only tools/test and `meson test` build this. Unoptimised, since it is mostly compiled and waited for.
suite = executable(
  'suite',
  test_sources,
  dependencies: [common, opencl, test_dependencies],
  override_options: ['optimization=0'],
  build_by_default: false,
)

test('suite', suite, env: {'GST_PLUGIN_PATH': meson.project_build_root() / 'gst'}, depends: plugin, timeout: 0)
