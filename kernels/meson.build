embed = [find_program('../tools/embed-kernels'), '@OUTPUT@', meson.current_source_dir()]

subdir('core')
subdir('lib')
embedded_library_kernels = custom_target(
  input: core_kernels + lib_kernels,
  output: 'library_kernels.cpp',
  command: embed + ['library_kernels', '@INPUT@'],
)

plugin_kernels = []
foreach folder : ['shared'] + families
  if fs.is_dir(folder)
    subdir(folder)
  endif
endforeach
embedded_plugin_kernels = custom_target(
  input: plugin_kernels,
  output: 'plugin_kernels.cpp',
  command: embed + ['plugin_kernels', '@INPUT@'],
)
