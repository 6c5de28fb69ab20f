add_library(attend_device STATIC
  cores.cpp
  heap.cpp
  host_copy.cpp
  memory.cpp
  precision.cpp)
target_link_libraries(attend_device PUBLIC attend_core LibTorch PRIVATE Hwloc)

if(ATTEND_CUDA)
  target_sources(attend_device PRIVATE gpu_cuda.cpp)
  set_source_files_properties(gpu_cuda.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
else()
  target_sources(attend_device PRIVATE gpu_absent.cpp)
endif()
