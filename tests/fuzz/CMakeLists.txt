# The entry point is built, and so linted, with any compiler. Only run.sh links it to libFuzzer.
add_library(fuzz_targets OBJECT targets.cpp fuzzer.cpp)
target_link_libraries(fuzz_targets PUBLIC attend_checkpoint attend_score attend_interop)
target_compile_options(fuzz_targets PRIVATE -O0)

attend_test_program(fuzz_replay fuzz_targets replay_test.cpp)
target_compile_definitions(fuzz_replay_test PRIVATE ATTEND_SEEDS="${CMAKE_CURRENT_SOURCE_DIR}/seeds")
add_test(NAME fuzz_replay COMMAND fuzz_replay_test --gtest_brief=1)
