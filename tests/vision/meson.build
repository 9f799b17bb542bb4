test_sources += files(
  'redact.cpp',
  'tensor.cpp',
  'watch.cpp',
)
