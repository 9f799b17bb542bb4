test_sources += files(
  'auto_curve.cpp',
  'cube_file.cpp',
  'grade.cpp',
  'tonemap.cpp',
)
