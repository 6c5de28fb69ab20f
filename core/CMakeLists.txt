# The shipped configs are compiled in, so that the binary works wherever it is copied.
file(GLOB recipes CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/configs/*.yaml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${recipes})
foreach(recipe IN LISTS recipes)
  cmake_path(GET recipe STEM LAST_ONLY name)
  file(READ ${recipe} text)
  string(APPEND SHIPPED_CONFIGS "      {\"${name}\", R\"yaml(${text})yaml\"},\n")
endforeach()
configure_file(shipped_configs.cpp.in shipped_configs.cpp @ONLY)

add_library(attend_core STATIC
  activity.cpp
  config.cpp
  config_file.cpp
  file_record.cpp
  files.cpp
  flat_layout.cpp
  hash.cpp
  hdf5.cpp
  host_copy.cpp
  json_file.cpp
  log.cpp
  packed_batch.cpp
  progress.cpp
  random.cpp
  settings.cpp
  ${CMAKE_CURRENT_BINARY_DIR}/shipped_configs.cpp)
target_link_libraries(attend_core
  PUBLIC fmt::fmt nlohmann_json::nlohmann_json HighFive::HighFive LibTorch Threads::Threads
  PRIVATE spdlog::spdlog yaml-cpp::yaml-cpp XxHash)

if(ATTEND_CUDA)
  target_sources(attend_core PRIVATE gpu_cuda.cpp)
else()
  target_sources(attend_core PRIVATE gpu_absent.cpp)
endif()
