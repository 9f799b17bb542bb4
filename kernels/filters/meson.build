plugin_kernels += files(
  'bilateral.cl',
  'bloom.cl',
  'blur.cl',
  'convolve.cl',
  'edges.cl',
  'matrix.cl',
  'sharpen.cl',
)
