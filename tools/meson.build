tools = [
  executable(
    'gst-ocl-devices',
    'gst_ocl_devices.cpp',
    dependencies: common,
    install: true,
    install_rpath: library_folder,
  ),
  executable('time-limits', 'timing/time_limits.cpp', dependencies: common),
  executable('time-pipeline', 'timing/time_pipeline.cpp', 'timing/source.cpp', dependencies: common),
]
