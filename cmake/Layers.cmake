# Enforces which folder may use which. docs/architecture.md has the same table.
#
# attend_layer(TARGET USES...) names all that the code of TARGET may use, directly or not:
# other layers' folders, and LibTorch and MPI. Configuring fails if TARGET links anything else of
# those, and building it fails if one of its files includes anything else.

# The layer that a library belongs to, or nothing.
function(layer_of_library library result)
  set(layer "")
  if(library MATCHES "^attend_")
    get_target_property(layer ${library} SOURCE_DIR)
    cmake_path(RELATIVE_PATH layer BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
  elseif(library MATCHES "^(LibTorch|MPI)")
    set(layer ${CMAKE_MATCH_1})
  endif()
  set(${result} ${layer} PARENT_SCOPE)
endfunction()

function(attend_layer target)
  layer_of_library(${target} folder)
  get_target_property(libraries ${target} LINK_LIBRARIES)
  foreach(library IN LISTS libraries)
    layer_of_library(${library} used)
    if(used AND NOT used IN_LIST ARGN)
      message(FATAL_ERROR "${folder}/ links ${used}, which cmake/Layers.cmake does not allow")
    endif()
    set(beyond ${uses_of_${library}})
    list(REMOVE_ITEM beyond ${ARGN} "")
    if(beyond)
      message(FATAL_ERROR "${folder}/ gets ${beyond} through ${used}/, and may not use that")
    endif()
  endforeach()
  set(uses_of_${target} ${ARGN} PARENT_SCOPE)

  set(script ${PROJECT_SOURCE_DIR}/cmake/CheckIncludes.cmake)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${folder}/*)
  add_custom_command(OUTPUT ${target}.checked DEPENDS ${files} ${script} VERBATIM
    COMMAND ${CMAKE_COMMAND} -Droot=${PROJECT_SOURCE_DIR} -Dlayer=${folder} "-Duses=${ARGN}" -P ${script}
    COMMAND ${CMAKE_COMMAND} -E touch ${target}.checked
    COMMENT "Checking the includes of ${folder}/")
  add_custom_target(${target}_includes DEPENDS ${target}.checked)
  add_dependencies(${target} ${target}_includes)
endfunction()

set(tensors core core/device LibTorch)
set(decoding ${tensors} model data checkpoint)
attend_layer(attend_core)
attend_layer(attend_device core LibTorch)
attend_layer(attend_data core)
attend_layer(attend_score core)
attend_layer(attend_checkpoint core)
attend_layer(attend_launcher core data score checkpoint)
attend_layer(attend_model ${tensors})
attend_layer(attend_comm ${tensors} MPI)
attend_layer(attend_distributed_checkpoint ${tensors} checkpoint comm MPI)
attend_layer(attend_decode ${decoding})
attend_layer(attend_interop ${decoding})
attend_layer(attend_report ${decoding} decode)
attend_layer(attend_train ${decoding} decode score report checkpoint/distributed comm MPI)
