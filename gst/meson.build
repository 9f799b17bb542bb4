plugin_sources = files(
  'blend.cpp',
  'blur.cpp',
  'convert.cpp',
  'edges.cpp',
  'flow.cpp',
  'plugin.cpp',
  'tonemap.cpp',
  'transfers.cpp',
  'warp.cpp',
)

plugin = shared_module(
  'gstopencl',
  plugin_sources,
  dependencies: common,
  cpp_args: ['-DPACKAGE="gst-opencl"', '-DVERSION="@0@"'.format(meson.project_version())],
  gnu_symbol_visibility: 'inlineshidden',
  install: true,
  install_dir: plugin_folder,
  install_rpath: library_folder,
)
