plugin_kernels += files(
  'blend.cl',
  'key.cl',
  'key_find.cl',
  'key_plate.cl',
  'key_screen.cl',
  'layer.cl',
  'plain_mix.cl',
  'ssao.cl',
)
