add_executable(attend
  command_line.cpp
  main.cpp)
target_link_libraries(attend PRIVATE attend_core CLI11::CLI11)
set_source_files_properties(command_line.cpp PROPERTIES
  COMPILE_DEFINITIONS ATTEND_VERSION="${PROJECT_VERSION}"
  COMPILE_OPTIONS -O0)
