kernel_files = files(
  'blur.cl',
  'copy.cl',
  'edges.cl',
  'gaussian.cl',
  'lib/colour.cl',
  'lib/draw.cl',
  'lib/format.cl',
  'lib/gaussian.cl',
  'lib/lanes.cl',
  'lib/memory.cl',
  'lib/read.cl',
  'lib/words.cl',
  'lib/write.cl',
)

embedded_kernels = custom_target(
  input: kernel_files,
  output: 'embedded.cpp',
  command: [find_program('../tools/embed-kernels'), '@OUTPUT@', meson.current_source_dir(), '@INPUT@'],
)
