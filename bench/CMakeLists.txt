add_executable(attend-bench-text growing_text.cpp)
target_link_libraries(attend-bench-text PRIVATE attend_data)
add_executable(attend-bench-loader loader_speed.cpp)
target_link_libraries(attend-bench-loader PRIVATE attend_data)
