test_sources += files(
  'kernel.cpp',
)
