find_package(GTest REQUIRED)

# attend_test(FOLDER LIBRARY FILE...): one program for the tests in tests/FOLDER.
function(attend_test folder library)
  list(TRANSFORM ARGN PREPEND ${folder}/)
  add_executable(${folder}_test ${ARGN})
  target_link_libraries(${folder}_test PRIVATE ${library} GTest::gmock_main)
  # Tests are quick to run and slow to optimize.
  target_compile_options(${folder}_test PRIVATE -O0)
  add_test(NAME ${folder} COMMAND ${folder}_test)
endfunction()

attend_test(core attend_core config_test.cpp files_test.cpp random_test.cpp)
attend_test(model attend_model libtorch_oracle_test.cpp ops_test.cpp transformer_test.cpp)
attend_test(data attend_data batch_plan_test.cpp dataset_test.cpp text_test.cpp)
attend_test(decode attend_decode search_test.cpp)
attend_test(train attend_train schedule_test.cpp)
