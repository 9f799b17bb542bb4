test_sources += files(
  'flow.cpp',
  'flow_output.cpp',
  'interpolate.cpp',
  'motion.cpp',
  'stabilize.cpp',
)
