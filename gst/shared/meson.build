plugin_sources += files(
  'auto_curve.cpp',
  'captions.cpp',
  'flow/estimator.cpp',
  'flow/flo_file.cpp',
  'flow/flow.cpp',
  'flow/meta.cpp',
  'flow/pyramid.cpp',
  'flow/summary.cpp',
  'gaussian.cpp',
  'loaded.cpp',
  'resample.cpp',
  'tone_mapper.cpp',
)
