test_sources += files(
  'blend.cpp',
  'blend_geometry.cpp',
  'blend_layout.cpp',
  'blend_light.cpp',
  'key.cpp',
  'ssao.cpp',
)
