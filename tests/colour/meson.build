test_sources += files(
  'tonemap.cpp',
)
