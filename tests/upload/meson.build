test_sources += files(
  'upload.cpp',
)
