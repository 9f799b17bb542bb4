plugin_kernels += files(
  'lens.cl',
  'warp.cl',
)
