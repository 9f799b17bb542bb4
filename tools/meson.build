tools = [
  executable(
    'gst-ocl-devices',
    'gst_ocl_devices.cpp',
    dependencies: common,
    install: true,
    install_rpath: library_folder,
  ),
  executable('time-limits', 'time_limits.cpp', dependencies: common),
  executable('time-pipeline', 'time_pipeline.cpp', dependencies: common),
]
