test_sources += files(
  'camera.cpp',
  'flow.cpp',
  'flow_output.cpp',
  'interpolate.cpp',
  'interpolate_pictures.cpp',
  'motion.cpp',
  'motion_alarms.cpp',
  'motion_regions.cpp',
  'stabilize.cpp',
  'surveillance.cpp',
)
