plugin_sources += files(
  'adaptive_deinterlacer.cpp',
  'compensated_deinterlacer.cpp',
  'deinterlace.cpp',
  'denoise.cpp',
  'denoise_layout.cpp',
  'denoiser_best.cpp',
  'denoiser_fast.cpp',
  'field_deinterlacer.cpp',
  'film_detector.cpp',
  'interlacing.cpp',
  'noise_meter.cpp',
  'stored_samples.cpp',
)
