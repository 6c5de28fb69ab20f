add_library(attend_checkpoint STATIC
  joint_checkpoint.cpp
  manifest.cpp
  model_files.cpp
  run_checkpoints.cpp
  shards.cpp)
target_link_libraries(attend_checkpoint PUBLIC attend_core attend_comm)
