add_library(attend_checkpoint STATIC
  joint_load.cpp
  manifest.cpp
  model_files.cpp
  run_checkpoints.cpp
  saver.cpp
  shards.cpp)
target_link_libraries(attend_checkpoint PUBLIC attend_core attend_comm)
