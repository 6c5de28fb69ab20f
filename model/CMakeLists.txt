add_library(attend_model STATIC
  decoder_cache.cpp
  inputs.cpp
  parameters.cpp
  sinusoids.cpp
  transformer.cpp
  twins.cpp
  kernels/cpu/kernels.cpp
  kernels/cpu/threads.cpp
  ops/adam.cpp
  ops/add_norm.cpp
  ops/attention.cpp
  ops/autograd.cpp
  ops/bias_activation.cpp
  ops/dropout.cpp
  ops/embed.cpp
  ops/output_loss.cpp
  ops/parameter.cpp
  ops/project.cpp)
target_link_libraries(attend_model PUBLIC attend_core PRIVATE hwy::hwy OpenMP::OpenMP_CXX)
set_source_files_properties(kernels/cpu/kernels.cpp PROPERTIES COMPILE_OPTIONS -O3)
