plugin_sources = files('plugin.cpp')
foreach folder : ['shared'] + families
  subdir(folder)
endforeach

plugin = shared_module(
  'gstopencl',
  plugin_sources,
  embedded_plugin_kernels,
  cpp_pch: '../common/pch/headers.hpp',
  dependencies: common,
  cpp_args: [
    '-DPACKAGE="gst-opencl"',
    '-DVERSION="@0@"'.format(meson.project_version()),
    '-DORIGIN="@0@"'.format(get_option('package-origin')),
  ],
  gnu_symbol_visibility: 'inlineshidden',
  install: true,
  install_dir: plugin_folder,
  install_rpath: library_folder,
)
