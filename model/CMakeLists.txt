add_library(attend_model STATIC
  fixed_shape.cpp
  inputs.cpp
  output_head.cpp
  parameters.cpp
  sinusoids.cpp
  softmax_sample.cpp
  transformer.cpp
  kernels/cpu/bf16_tile.cpp
  kernels/cpu/kernels.cpp
  kernels/cpu/threads.cpp
  layers/attention.cpp
  layers/decoder_state.cpp
  layers/stack.cpp
  loss/objective.cpp
  ops/adam.cpp
  ops/add_norm.cpp
  ops/attention.cpp
  ops/autograd.cpp
  ops/bias_activation.cpp
  ops/deferred_sums.cpp
  ops/dropout.cpp
  ops/embed.cpp
  ops/gemm.cpp
  ops/head_norm.cpp
  ops/listed_logits.cpp
  ops/loss_scale.cpp
  ops/move_rows.cpp
  ops/muon.cpp
  ops/parameter.cpp
  ops/project.cpp
  ops/rotary.cpp
  ops/ssru.cpp
  ops/top_tokens.cpp
  plan/choose_plan.cpp
  plan/op_checks.cpp
  plan/op_runs/attention.cpp
  plan/op_runs/layers.cpp
  plan/op_runs/output.cpp
  plan/op_runs/update.cpp
  plan/self_check.cpp
  plan/slow_paths.cpp)
target_link_libraries(attend_model PUBLIC attend_device PRIVATE hwy::hwy OpenMP::OpenMP_CXX)
set_source_files_properties(kernels/cpu/kernels.cpp PROPERTIES COMPILE_OPTIONS -O3)

set(cuda_kernels adam.cu add_norm.cu attention_backward.cu attention_forward.cu bias_activation.cu
  cached_attention.cu consistency.cu cross_entropy.cu embed.cu head_norm.cu muon.cu rotary.cu
  ssru.cu sums.cu top_tokens.cu kernels.cpp)
list(TRANSFORM cuda_kernels PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/kernels/cuda/)
set(ATTEND_CUDA_KERNELS ${cuda_kernels} PARENT_SCOPE) # the tests also run them on the CPU
if(ATTEND_CUDA)
  target_sources(attend_model PRIVATE ${cuda_kernels})
  # nvcc reads the headers once for each architecture, so only the slowest files are compiled apart.
  list(FILTER cuda_kernels INCLUDE REGEX "/(add_norm|attention_backward)\\.cu$|\\.cpp$")
  set_source_files_properties(${cuda_kernels} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  # With warnings as errors, a kernel that spills registers does not build.
  target_compile_options(attend_model PRIVATE
    "$<$<COMPILE_LANGUAGE:CUDA>:--ptxas-options=--warn-on-spills,--warn-on-local-memory-usage;-Wno-deprecated-gpu-targets>")
else()
  # Alone in its object file, so that the kernels that tests build for the host can take its place.
  target_sources(attend_model PRIVATE kernels/cuda/absent.cpp)
  set_source_files_properties(kernels/cuda/absent.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endif()
