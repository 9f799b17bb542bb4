test_sources += files(
  'bilateral.cpp',
  'blur.cpp',
  'convolve.cpp',
  'edges.cpp',
  'sharpen.cpp',
)
