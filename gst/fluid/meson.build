# The tests and time-fluid call these directly.
fluid_sources = files(
  'bvh.cpp',
  'liquid.cpp',
  'radix_sort.cpp',
)
plugin_sources += fluid_sources + files('fluid.cpp')
