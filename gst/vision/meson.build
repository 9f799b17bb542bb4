plugin_sources += files(
  'held_regions.cpp',
  'redact.cpp',
  'redactor.cpp',
  'regions.cpp',
  'tensor.cpp',
  'tensor_meta.cpp',
)
