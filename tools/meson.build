executable('time-pipeline', 'time_pipeline.cpp', dependencies: common)
