# host_kernels(NAME TYPE FILE...): attend's CUDA kernels, built by the host compiler against the
# stand-ins in kernels/include.
function(host_kernels name type)
  add_library(${name} ${type} ${ARGN} kernels/kernel_table.cpp)
  set_source_files_properties(${ARGN} PROPERTIES LANGUAGE CXX)
  target_include_directories(${name} BEFORE PRIVATE kernels/include)
  target_include_directories(${name} SYSTEM PRIVATE ${LibTorch_INCLUDE_DIR})
  target_compile_options(${name} PRIVATE -fno-strict-aliasing -Wno-unknown-pragmas)
  target_link_libraries(${name} PRIVATE kernel_threads)
  set_target_properties(${name} PROPERTIES UNITY_BUILD ON CXX_VISIBILITY_PRESET hidden)
endfunction()

# It changes stacks behind the back of the sanitizers and of the processor's shadow stack.
add_library(kernel_threads STATIC kernels/threads.cpp)
target_include_directories(kernel_threads BEFORE PRIVATE kernels/include)
target_compile_options(kernel_threads PRIVATE -fno-sanitize=all -fcf-protection=none)
set_target_properties(kernel_threads PROPERTIES
  POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)

if(NOT ATTEND_CUDA)
  # Each kernel by itself, on CPU tensors. Only the kernels are instrumented; the allocator is, for all.
  set(sanitize -fsanitize=address,undefined -fno-sanitize-recover=all)
  host_kernels(sanitized_kernels OBJECT ${ATTEND_CUDA_KERNELS})
  target_compile_options(sanitized_kernels PRIVATE -O1 -g1 ${sanitize})
  target_link_options(sanitized_kernels PUBLIC ${sanitize})
  attend_test_program(cuda_kernels "sanitized_kernels;kernel_threads;attend_model" cuda_kernels_test.cpp)
  add_test(NAME cuda_kernels COMMAND cuda_kernels_test --gtest_brief=1)
  set_tests_properties(cuda_kernels PROPERTIES COST 100) # the longest starts first
  attend_test_program(shuffle_mma kernel_threads shuffle_mma_test.cpp)
  target_include_directories(shuffle_mma_test BEFORE PRIVATE kernels/include)
  target_include_directories(shuffle_mma_test SYSTEM PRIVATE ${LibTorch_INCLUDE_DIR})
  target_compile_options(shuffle_mma_test PRIVATE -Wno-unknown-pragmas)
  add_test(NAME shuffle_mma COMMAND shuffle_mma_test --gtest_brief=1)
  return()
endif()

set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/simulator)

# Preloaded in place of the CUDA runtime, cuBLAS and NCCL, and under the driver's name.
add_custom_command(OUTPUT not_simulated.c DEPENDS not_simulated.cmake VERBATIM
  COMMAND ${CMAKE_COMMAND} -Dnm=${CMAKE_NM} -Doutput=not_simulated.c
    "-Dlibraries=${CUDA_cudart_LIBRARY};${CUDA_cublas_LIBRARY};${CUDA_cublasLt_LIBRARY};${nccl_LIBRARY}"
    -P ${CMAKE_CURRENT_SOURCE_DIR}/not_simulated.cmake)
set(runtime cublas devices fat_binary gemm graphs launches machine memory nccl report star streams)
list(TRANSFORM runtime REPLACE ".+" "runtime/\\0.cpp")
add_library(simulated_runtime SHARED ${runtime} ${CMAKE_CURRENT_BINARY_DIR}/not_simulated.c)
target_include_directories(simulated_runtime SYSTEM PRIVATE
  ${CUDAToolkit_INCLUDE_DIRS} ${Nccl_INCLUDE_DIR} ${LibTorch_INCLUDE_DIR})
target_compile_options(simulated_runtime PRIVATE -O3)
target_link_libraries(simulated_runtime PRIVATE
  nlohmann_json::nlohmann_json Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(simulated_runtime PROPERTIES OUTPUT_NAME cuda SOVERSION 1)

# What it loads for --values.
add_library(aten_on_cpu MODULE aten/efficient_attention.cpp aten/operators.cpp)
target_link_libraries(aten_on_cpu PRIVATE LibTorch simulated_runtime)
target_compile_options(aten_on_cpu PRIVATE -O1)
host_kernels(host_kernels MODULE ${ATTEND_CUDA_KERNELS})

# The same with a planted fault, --fault attention-index: a query sees one key too many.
set(attention model/kernels/cuda/sentence_head.cuh)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${attention})
file(READ ${PROJECT_SOURCE_DIR}/${attention} source)
string(REPLACE "place < count" "place <= count" source "${source}")
file(CONFIGURE OUTPUT wrong/${attention} CONTENT "${source}" @ONLY)
host_kernels(wrong_kernels MODULE ${ATTEND_CUDA_KERNELS})
target_include_directories(wrong_kernels BEFORE PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/wrong)

add_custom_target(simulator DEPENDS simulated_runtime aten_on_cpu host_kernels wrong_kernels)

# tests/system/test_simulator.py runs these two on it.
attend_test_program(simulator "CUDA::cudart;CUDA::cublas" empty_kernel.cu fragments_test.cpp rules_test.cpp)
target_include_directories(simulator_test SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS} ${LibTorch_INCLUDE_DIR})
attend_test_program(nccl attend_comm nccl_test.cpp)
