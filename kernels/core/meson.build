core_kernels = files(
  'copy.cl',
  'copy_words.cl',
  'packing.cl',
)
