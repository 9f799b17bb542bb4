plugin_sources += files(
  'blend.cpp',
  'compositor.cpp',
  'grid.cpp',
  'key.cpp',
  'layer.cpp',
  'layer_formats.cpp',
  'ssao.cpp',
)
