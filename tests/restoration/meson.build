test_sources += files(
  'deinterlace.cpp',
  'deinterlace_streams.cpp',
  'denoise.cpp',
)
