add_executable(attend_engine
  bench.cpp
  benchmark.cpp
  binding.cpp
  commands.cpp
  devices.cpp
  distil.cpp
  doctor.cpp
  export.cpp
  filter.cpp
  import.cpp
  launchers_streams.cpp
  rank.cpp
  rank_job.cpp
  report.cpp
  shared_text_job.cpp
  signals.cpp
  subcommand.cpp
  sweep.cpp
  train.cpp
  training_ranks.cpp
  translation.cpp
  workers.cpp)
target_link_libraries(attend_engine PRIVATE attend_launcher attend_train attend_interop)
# Nothing refers to a file that only adds a kind to a Registry, so the linker must be told to keep it.
set_property(TARGET attend_engine PROPERTY LINK_LIBRARY_OVERRIDE "WHOLE_ARCHIVE,attend_data,attend_model")
# Under the same name, so that ps, killall and nvidia-smi know it as attend.
set_target_properties(attend_engine PROPERTIES
  OUTPUT_NAME attend RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${bundle_folder})
