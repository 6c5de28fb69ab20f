find_package(GTest REQUIRED)

# attend_test_program(NAME LIBRARY FILE...)
function(attend_test_program name library)
  add_executable(${name}_test ${ARGN})
  target_link_libraries(${name}_test PRIVATE ${library} GTest::gmock_main)
  # Tests are quick to run and slow to optimize.
  target_compile_options(${name}_test PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O0>)
endfunction()

# attend_test(FOLDER LIBRARY RANKS FILE...): the tests in tests/FOLDER, under mpirun if RANKS > 1.
set(mpirun ${MPIEXEC_EXECUTABLE} --oversubscribe -np)
function(attend_test folder library ranks)
  list(TRANSFORM ARGN PREPEND ${folder}/)
  attend_test_program(${folder} "${library}" ${ARGN})
  if(ranks GREATER 1)
    set(launcher ${mpirun} ${ranks})
  endif()
  add_test(NAME ${folder} COMMAND ${launcher} $<TARGET_FILE:${folder}_test> --gtest_brief=1)
  # Tests run side by side, so a thread that spins would take another test's core.
  set_tests_properties(${folder} PROPERTIES TIMEOUT 600 ENVIRONMENT OMP_WAIT_POLICY=passive)
endfunction()

attend_test(core attend_core 1 config_test.cpp files_test.cpp random_test.cpp resources_test.cpp)
target_compile_definitions(core_test PRIVATE ATTEND_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
attend_test(comm attend_comm 3 mpi_test.cpp)
attend_test(model attend_train 1
  fixed_shape_test.cpp freeze_test.cpp objective_test.cpp libtorch_oracle_test.cpp ops_test.cpp gemm_test.cpp
  softmax_sample_test.cpp transformer_test.cpp)
attend_test(data attend_data 1 alignment_test.cpp batch_plan_test.cpp dataset_test.cpp glossary_test.cpp
  noise_test.cpp round_trip_test.cpp sentence_splitter_test.cpp subword_sampler_test.cpp text_test.cpp
  training_noise_test.cpp verbatim_test.cpp vocabulary_test.cpp)
find_plain_library(Utf8Proc HEADER utf8proc.h LIBRARIES utf8proc) # judges ICU's NFC
target_link_libraries(data_test PRIVATE ICU::uc SentencePiece Utf8Proc)
target_compile_definitions(data_test PRIVATE
  ATTEND_DEFAULT_DATA="${PROJECT_SOURCE_DIR}/../shared/data")
attend_test(decode attend_decode 1 output_rules_test.cpp search_test.cpp)
attend_test_program(trained_model attend_decode decode/trained_model_test.cpp)
attend_test(train "attend_train;attend_interop" 3
  auto_test.cpp extending_test.cpp init_test.cpp method_test.cpp recipes_test.cpp replica_test.cpp schedule_test.cpp
  self_check_test.cpp splicer_test.cpp timed_plan_test.cpp)
file(GLOB examples ${PROJECT_SOURCE_DIR}/docs/examples/*.cpp)
target_sources(train_test PRIVATE ${examples})
target_compile_definitions(train_test PRIVATE ATTEND_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

attend_test_program(heap "attend_device;MPI::MPI_CXX" core/heap_test.cpp)
add_test(NAME heap COMMAND heap_test --gtest_brief=1)

attend_test(gpu attend_train 1 decoding_test.cpp kernels_test.cpp training_test.cpp)
target_sources(gpu_test PRIVATE ${examples})
add_test(NAME gpu_on_two_ranks COMMAND ${mpirun} 2 $<TARGET_FILE:gpu_test> --gtest_filter=Ranks.*
  --gtest_brief=1 --gtest_color=no)
set_tests_properties(gpu gpu_on_two_ranks PROPERTIES SKIP_REGULAR_EXPRESSION "PASSED  . 0 tests")

# tests/system/test_arm.py compares its results with those of a cross build.
add_executable(run_kernels arm/run_kernels.cpp)
target_link_libraries(run_kernels PRIVATE attend_model)
target_compile_options(run_kernels PRIVATE -O0)

add_subdirectory(fuzz)

add_library(faults MODULE faults/faults.cpp)
target_link_libraries(faults PRIVATE MPI::MPI_CXX ${CMAKE_DL_LIBS})
set_target_properties(faults PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})

# Only what needs it builds it, so a site's own build needs neither cuBLAS's headers nor CuTe.
if(ATTEND_CUDA)
  set(only_when_asked EXCLUDE_FROM_ALL)
endif()
add_subdirectory(simulator ${only_when_asked})
