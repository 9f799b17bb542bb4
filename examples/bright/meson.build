project('bright', 'cpp', default_options: ['cpp_std=c++20', 'debug=false'])

configure_file(
  input: 'kernel.hpp.in',
  output: 'kernel.hpp',
  configuration: {'TEXT': import('fs').read('bright.cl')},
)
shared_module('gstbright', 'bright.cpp', dependencies: dependency('gstocl-1.0'))
