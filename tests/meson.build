test_dependencies = [
  dependency('gstreamer-check-1.0', required: get_option('tests'), disabler: true, include_type: 'system'),
  dependency('gstreamer-app-1.0', required: get_option('tests'), disabler: true, include_type: 'system'),
  dependency('gstreamer-controller-1.0', required: get_option('tests'), disabler: true, include_type: 'system'),
]

test_sources = files(
  'applications.cpp',
  'bilateral.cpp',
  'blend.cpp',
  'blend_geometry.cpp',
  'blend_light.cpp',
  'blur.cpp',
  'colour_tags.cpp',
  'convert.cpp',
  'convolve.cpp',
  'devices.cpp',
  'edges.cpp',
  'every_colour.cpp',
  'every_element.cpp',
  'every_stream.cpp',
  'flow.cpp',
  'flow_output.cpp',
  'docs.cpp',
  'faults.cpp',
  'fuzz.cpp',
  'formats.cpp',
  'geometry.cpp',
  'holding.cpp',
  'interpolate.cpp',
  'kernel.cpp',
  'live.cpp',
  'memory.cpp',
  'motion.cpp',
  'negotiation.cpp',
  'runner.cpp',
  'ssao.cpp',
  'stabilize.cpp',
  'mixer.cpp',
  'storms.cpp',
  'streaming.cpp',
  'support/check.cpp',
  'support/elements.cpp',
  'support/glib_locks.cpp',
  'support/image.cpp',
  'support/journal.cpp',
  'support/motion.cpp',
  'support/rig.cpp',
  'tonemap.cpp',
  'warp.cpp',
)

fault_layer = shared_module(
  'fault-layer',
  'support/fault_layer.cpp',
  dependencies: [dependency('threads'), opencl.partial_dependency(compile_args: true)],
  build_by_default: false,
)

# Unoptimised, since it is mostly compiled and waited for.
suite = executable(
  'suite',
  test_sources,
  dependencies: [common, opencl, test_dependencies],
  link_depends: fault_layer,
  override_options: ['optimization=0'],
  build_by_default: false,
)

test('suite', suite, env: {'GST_PLUGIN_PATH': meson.project_build_root() / 'gst'}, workdir: meson.project_source_root(), depends: plugin, timeout: 0)
