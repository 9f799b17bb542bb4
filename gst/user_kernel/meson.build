plugin_sources += files(
  'kernel.cpp',
  'user_effect.cpp',
  'user_kernel.cpp',
  'user_source.cpp',
)
