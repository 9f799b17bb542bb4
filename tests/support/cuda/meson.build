# Once these are loaded by their paths, their sonames make them stand in for the real libraries.
mock_cuda = []
foreach name, parts : {
  'mock-cuda-driver': ['libcuda.so.1', files('driver.cpp', '../layer.cpp')],
  'mock-cuda-library': ['libgstcuda-1.0.so.0', files('elements.cpp', 'library.cpp')],
}
  mock_cuda += shared_module(
    name,
    parts[1],
    include_directories: '../../../common',
    dependencies: [gst_dependencies, opencl.partial_dependency(compile_args: true)],
    link_args: '-Wl,-soname,' + parts[0],
    override_options: ['optimization=0'],
    build_by_default: false,
  )
endforeach
