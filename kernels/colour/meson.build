plugin_kernels += files(
  'grade.cl',
  'lut.cl',
  'retinex.cl',
)
