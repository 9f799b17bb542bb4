project(
  'gst-opencl',
  'cpp',
  version: '0.2.0',
  license: 'LGPL-2.1-or-later',
  meson_version: '>= 0.61',
  default_options: ['cpp_std=c++20', 'optimization=2', 'debug=false', 'warning_level=2'],
)

gst_version = '>= 1.22'
gst_dependencies = [
  dependency('gstreamer-1.0', version: gst_version, include_type: 'system'),
  dependency('gstreamer-allocators-1.0', version: gst_version, include_type: 'system'),
  dependency('gstreamer-base-1.0', version: gst_version, include_type: 'system'),
  dependency('gstreamer-video-1.0', version: gst_version, include_type: 'system'),
  dependency('threads'),
]
opencl = dependency('OpenCL')
meson.get_compiler('cpp').has_header('CL/opencl.hpp', dependencies: opencl, required: true)

library_folder = get_option('prefix') / get_option('libdir')
# GStreamer does not look under /usr/local, so there the plugin goes to its own folder.
plugin_folder = (get_option('prefix') == '/usr/local'
  ? gst_dependencies[0].get_variable('pluginsdir')
  : library_folder / 'gstreamer-1.0'
)

# A family of elements has a folder of this name in gst/, and in kernels/ and tests/ if it needs one.
families = [
  'colour',
  'compose',
  'filters',
  'fluid',
  'geometry',
  'motion',
  'restoration',
  'upload',
  'user_kernel',
  'vision',
]
fs = import('fs')

subdir('kernels')
subdir('common')
subdir('gst')
subdir('tools')
subdir('tests')

# Before Meson 1.7, `all` builds the tests as well.
alias_target('product', plugin, precompiler, tools)

install_subdir('examples/kernels', install_dir: get_option('datadir') / 'gst-opencl')
install_subdir('examples/luts', install_dir: get_option('datadir') / 'gst-opencl')
