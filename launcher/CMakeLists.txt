# All that both programs hold: see engine_commands.h.
add_library(attend_launcher OBJECT
  installation.cpp
  main.cpp
  mpi_program.cpp
  processes.cpp
  commands/align.cpp
  commands/average.cpp
  commands/bench.cpp
  commands/completion.cpp
  commands/distil.cpp
  commands/doctor.cpp
  commands/export.cpp
  commands/fetch.cpp
  commands/filter.cpp
  commands/hardware_arguments.cpp
  commands/import.cpp
  commands/inspect.cpp
  commands/prepare.cpp
  commands/report.cpp
  commands/score.cpp
  commands/sweep.cpp
  commands/text_arguments.cpp
  commands/train.cpp
  commands/translate.cpp)
target_link_libraries(attend_launcher PUBLIC attend_checkpoint attend_data attend_score CLI11::CLI11)
target_compile_definitions(attend_launcher PUBLIC ATTEND_VERSION="${PROJECT_VERSION}"
  PRIVATE ATTEND_BUNDLE_FOLDER="${bundle_folder}")
# Apart, so that the other files come out the same in every build, and ccache shares them.
set_source_files_properties(installation.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
  COMPILE_DEFINITIONS ATTEND_MPIRUN="${MPIEXEC_EXECUTABLE}")
target_compile_options(attend_launcher PUBLIC -O0) # no loop here is hot, and CLI11 is slow to optimize

add_subdirectory(engine)

add_executable(attend site_fabric.cpp start_engine.cpp)
target_link_libraries(attend PRIVATE attend_launcher ${CMAKE_DL_LIBS})
add_dependencies(attend attend_engine)
