plugin_sources += files(
  'denoise.cpp',
  'denoise_layout.cpp',
  'denoiser_best.cpp',
  'denoiser_fast.cpp',
  'noise_meter.cpp',
)
