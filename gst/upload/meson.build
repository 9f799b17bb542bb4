plugin_sources += files(
  'upload.cpp',
)
