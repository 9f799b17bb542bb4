plugin_sources += files(
  'blend.cpp',
  'compositor.cpp',
  'layer.cpp',
  'layer_formats.cpp',
  'ssao.cpp',
)
