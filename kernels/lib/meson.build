lib_kernels = files(
  'colour.cl',
  'draw.cl',
  'filtering.cl',
  'format.cl',
  'lanes.cl',
  'memory.cl',
  'read.cl',
  'sample.cl',
  'transfer.cl',
  'window.cl',
  'words.cl',
  'write.cl',
)
