plugin_sources += files(
  'blend.cpp',
  'compositor.cpp',
  'key.cpp',
  'layer.cpp',
  'layer_formats.cpp',
  'ssao.cpp',
)
