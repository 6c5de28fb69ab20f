# `cmake --install` and CPack. With ATTEND_BUNDLE_FROM the result needs nothing but the system's C
# library (and a GPU's driver), and works wherever it is moved.

set(programs attend)
set(left_to_host "^libcuda\\\\.so")
if(ATTEND_PACK)
  list(APPEND programs attend-demo-corpus attend-bench-gpu-gemms gpu_test)
  string(APPEND left_to_host "|^lib(torch|c10|nccl|cublas|cudart|nvrtc)") # the PyTorch wheel's
  install(PROGRAMS pack/check.sh DESTINATION .)
  install(FILES pack/parts.py pack/runner.py pack/check.py bench/torch_peer.py bench/wmt_like.py demo/config.yaml
    DESTINATION share/attend/check)
  install(PROGRAMS demo/demo.sh DESTINATION share/attend/check)
endif()

install(TARGETS ${programs} DESTINATION bin)
install(TARGETS attend_engine DESTINATION ${bundle_folder})
install(DIRECTORY configs DESTINATION share/attend)
install(PROGRAMS slurm/prepare.sbatch slurm/score.sbatch slurm/train.sbatch
  DESTINATION share/attend/slurm)
install(FILES README.md CHANGELOG.md LICENSE DESTINATION share/doc/attend)
install(DIRECTORY docs DESTINATION share/doc/attend)

install(CODE "set(completion \"${PROJECT_BINARY_DIR}/completion.bash\")")
install(CODE [[execute_process(COMMAND "$<TARGET_FILE:attend>" completion
  OUTPUT_FILE "${completion}" COMMAND_ERROR_IS_FATAL ANY)]])
install(FILES ${PROJECT_BINARY_DIR}/completion.bash
  DESTINATION share/bash-completion/completions RENAME attend)

if(ATTEND_BUNDLE_FROM)
  set_target_properties(${programs} PROPERTIES INSTALL_RPATH "$ORIGIN/../${bundle_folder}/lib")
  set_target_properties(attend_engine PROPERTIES INSTALL_RPATH "$ORIGIN/lib")
  install(PROGRAMS pack/attend-mpirun DESTINATION bin)
  install(CODE "set(environment \"${ATTEND_BUNDLE_FROM}\")
    set(bundle_folder ${bundle_folder})
    set(programs ${programs})
    set(built_programs \"${CMAKE_RUNTIME_OUTPUT_DIRECTORY}\")
    set(left_to_host \"${left_to_host}\")
    set(CMAKE_OBJDUMP \"${CMAKE_OBJDUMP}\")")
  install(CODE [[set(engine "$<TARGET_FILE:attend_engine>")]])
  install(SCRIPT cmake/Bundle.cmake)
else()
  set_target_properties(attend attend_engine PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
endif()

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_FILE_NAME attend-${PROJECT_VERSION}-cpu)
if(ATTEND_CUDA)
  set(CPACK_PACKAGE_FILE_NAME attend-${PROJECT_VERSION}-cuda)
endif()
set(CPACK_COMPRESSION_LEVEL 1) # a higher one takes minutes
include(CPack)
