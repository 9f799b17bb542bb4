test_sources += files(
  'denoise.cpp',
)
