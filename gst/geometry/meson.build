plugin_sources += files(
  'convert.cpp',
  'warp.cpp',
)
