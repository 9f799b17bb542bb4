plugin_sources = files(
  'blend.cpp',
  'bilateral.cpp',
  'bloom.cpp',
  'blur.cpp',
  'convert.cpp',
  'convolve.cpp',
  'edges.cpp',
  'flow.cpp',
  'kernel.cpp',
  'plugin.cpp',
  'tonemap.cpp',
  'ssao.cpp',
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
