plugin_sources += files(
  'camera_path.cpp',
  'flow.cpp',
  'gate.cpp',
  'interpolate.cpp',
  'interpolator.cpp',
  'motion.cpp',
  'moving_regions.cpp',
  'output_clock.cpp',
  'stabilize.cpp',
  'tracking.cpp',
)
