# The product's CUDA and NCCL sources, built by the host compiler against the stand-ins in include/.
include_directories(BEFORE include)

# Only the kernels and what runs them are instrumented. The allocator is, for all.
set(sanitize -fsanitize=address,undefined -fno-sanitize-recover=all)
add_library(emulated_kernels OBJECT ${ATTEND_CUDA_KERNELS} streams.cpp threads.cpp)
set_source_files_properties(${ATTEND_CUDA_KERNELS} PROPERTIES LANGUAGE CXX)
target_compile_options(emulated_kernels PRIVATE -O1 -g1 ${sanitize} -Wno-unknown-pragmas)
target_link_options(emulated_kernels PUBLIC ${sanitize})
target_link_libraries(emulated_kernels PUBLIC attend_model)
attend_test_program(emulated_cuda emulated_kernels cuda_kernels_test.cpp)
add_test(NAME emulated_cuda COMMAND emulated_cuda_test --gtest_brief=1)

attend_test_program(emulated_nccl "attend_comm;MPI::MPI_CXX"
  nccl.cpp nccl_test.cpp streams.cpp ${PROJECT_SOURCE_DIR}/comm/nccl_communicator.cpp)
set(nccl_test ${mpirun} 3 $<TARGET_FILE:emulated_nccl_test> --gtest_brief=1)
add_test(NAME emulated_nccl COMMAND ${nccl_test} --gtest_filter=Emulated*)
add_test(NAME emulated_nccl_error COMMAND ${nccl_test} --gtest_filter=*.AnAsynchronousError)
add_test(NAME emulated_nccl_deadline COMMAND ${nccl_test} --gtest_filter=*.AFrozenRank)
set_tests_properties(emulated_nccl_error PROPERTIES
  PASS_REGULAR_EXPRESSION "rank 1 on .*NCCL failed: remote process.*Exit code: +1")
set_tests_properties(emulated_nccl_deadline PROPERTIES
  PASS_REGULAR_EXPRESSION "rank [02] on .*gave up waiting.*Exit code: +1")
set_tests_properties(emulated_nccl emulated_nccl_error emulated_nccl_deadline PROPERTIES TIMEOUT 120)
set_tests_properties(emulated_cuda PROPERTIES COST 100) # the longest starts first
