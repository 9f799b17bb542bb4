plugin_sources += files(
  'cube_file.cpp',
  'grade.cpp',
  'lut.cpp',
  'tonemap.cpp',
  'white_balance.cpp',
)
