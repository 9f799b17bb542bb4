plugin_kernels += files(
  'redact.cl',
  'tensor.cl',
)
