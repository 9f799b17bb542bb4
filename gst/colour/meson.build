plugin_sources += files(
  'tonemap.cpp',
)
