add_executable(attend
  benchmark.cpp
  binding.cpp
  devices.cpp
  installation.cpp
  launchers_streams.cpp
  main.cpp
  mpi_program.cpp
  processes.cpp
  rank.cpp
  signals.cpp
  subcommand.cpp
  translation.cpp
  translation_ranks.cpp
  workers.cpp
  commands/average.cpp
  commands/bench.cpp
  commands/completion.cpp
  commands/doctor.cpp
  commands/export.cpp
  commands/fetch.cpp
  commands/import.cpp
  commands/inspect.cpp
  commands/prepare.cpp
  commands/report.cpp
  commands/score.cpp
  commands/sweep.cpp
  commands/text_arguments.cpp
  commands/train.cpp
  commands/translate.cpp)
target_link_libraries(attend PRIVATE attend_train attend_interop CLI11::CLI11)
target_compile_definitions(attend PRIVATE
  ATTEND_VERSION="${PROJECT_VERSION}" ATTEND_MPIRUN="${MPIEXEC_EXECUTABLE}"
  ATTEND_BUNDLE_FOLDER="${bundle_folder}")
target_compile_options(attend PRIVATE -O0) # no loop here is hot, and CLI11 is slow to optimize
