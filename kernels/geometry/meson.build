plugin_kernels += files(
  'warp.cl',
)
