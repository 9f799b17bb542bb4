core_kernels = files(
  'copy.cl',
  'packing.cl',
)
