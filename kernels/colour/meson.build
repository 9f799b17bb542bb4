plugin_kernels += files(
  'retinex.cl',
)
