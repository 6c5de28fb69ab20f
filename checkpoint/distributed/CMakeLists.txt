add_library(attend_distributed_checkpoint STATIC
  load.cpp
  saver.cpp)
target_link_libraries(attend_distributed_checkpoint PUBLIC attend_checkpoint attend_comm)
