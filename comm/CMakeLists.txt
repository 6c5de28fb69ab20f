add_library(attend_comm STATIC
  communicator.cpp
  mpi_communicator.cpp
  mpi_defaults.cpp
  mpi_group.cpp
  network.cpp
  partition.cpp
  reducer.cpp
  watchdog.cpp
  world.cpp)
target_link_libraries(attend_comm PUBLIC attend_device PRIVATE MPI::MPI_CXX)
target_compile_options(attend_comm PRIVATE -O3) # to vectorize the sums of gradients

if(ATTEND_CUDA)
  target_sources(attend_comm PRIVATE nccl_communicator.cpp)
  set_source_files_properties(nccl_communicator.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  target_link_libraries(attend_comm PRIVATE Nccl)
else()
  target_sources(attend_comm PRIVATE nccl_absent.cpp)
endif()
