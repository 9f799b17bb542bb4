sample_run_source = files('check/sample_run.cpp')
known_values = configure_file(
  input: 'check/known_values.hpp.in',
  output: 'known_values.hpp',
  configuration: {'TEXT': fs.read('check/known_values.ini')},
)

tools = [
  executable(
    'gst-ocl-devices',
    'gst_ocl_devices.cpp',
    'check/check.cpp',
    'check/routes.cpp',
    sample_run_source,
    dependencies: common,
    install: true,
    install_rpath: library_folder,
  ),
  executable('time-fluid', 'timing/time_fluid.cpp', fluid_sources, include_directories: '../gst', dependencies: common),
  executable('time-limits', 'timing/time_limits.cpp', dependencies: common),
  executable('time-pipeline', 'timing/time_pipeline.cpp', 'timing/source.cpp', dependencies: common),
]
