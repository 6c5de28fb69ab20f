add_library(attend_checkpoint STATIC
  manifest.cpp
  migrations.cpp
  model_files.cpp
  run_checkpoints.cpp
  run_folder.cpp
  run_origin.cpp
  run_summary.cpp
  shards.cpp)
target_link_libraries(attend_checkpoint PUBLIC attend_core)

add_subdirectory(distributed)
