test_sources += files(
  'auto_curve.cpp',
  'tonemap.cpp',
)
