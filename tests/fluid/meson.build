test_sources += fluid_sources + files(
  'bvh.cpp',
  'fluid.cpp',
  'liquid.cpp',
  'radix_sort.cpp',
)
