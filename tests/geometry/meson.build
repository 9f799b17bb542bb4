test_sources += files(
  'convert.cpp',
  'lens.cpp',
  'warp.cpp',
)
