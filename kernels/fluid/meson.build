plugin_kernels += files(
  'bvh.cl',
  'bvh_build.cl',
  'fluid.cl',
  'liquid.cl',
  'radix_sort_cpu.cl',
  'radix_sort_gpu.cl',
  'shade.cl',
  'surface.cl',
  'tank.cl',
)
