plugin_kernels += files(
  'blend.cl',
  'layer.cl',
  'plain_mix.cl',
  'ssao.cl',
)
