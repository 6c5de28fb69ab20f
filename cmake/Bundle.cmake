# At install time: copies what `program` needs of the conda `environment` into a folder of attend's
# own, so that it can shadow nothing of the user's. conda's files find each other by relative paths.

if(POLICY CMP0207)
  cmake_policy(SET CMP0207 NEW)
endif()

set(bundle "${CMAKE_INSTALL_PREFIX}/${bundle_folder}")
set(launchers mpirun prterun prted)
list(TRANSFORM launchers PREPEND "${environment}/bin/")

# What is loaded by name as the program runs: MKL's code for each CPU, and CUDA's compiler.
set(loaded_later libmkl_def libmkl_mc3 libmkl_avx* libmkl_vml_* libcaffe2_nvrtc libnvrtc-builtins)
list(TRANSFORM loaded_later REPLACE ".+" "${environment}/lib/\\0.so*")
file(GLOB loaded_later ${loaded_later})

file(GET_RUNTIME_DEPENDENCIES EXECUTABLES "${program}" ${launchers} MODULES ${loaded_later}
  DIRECTORIES "${environment}/lib" PRE_EXCLUDE_REGEXES "^libcuda\\.so"
  RESOLVED_DEPENDENCIES_VAR libraries CONFLICTING_DEPENDENCIES_PREFIX ambiguous)
foreach(name IN LISTS ambiguous_FILENAMES)
  list(APPEND libraries "${environment}/lib/${name}")
endforeach()

# Copies the file that `link` leads to, under the link's name.
function(copy_resolved link folder)
  cmake_path(GET link FILENAME name)
  file(REAL_PATH "${link}" file)
  file(INSTALL "${file}" DESTINATION "${folder}" RENAME "${name}" USE_SOURCE_PERMISSIONS MESSAGE_NEVER)
endfunction()

foreach(library IN LISTS libraries loaded_later)
  cmake_path(IS_PREFIX environment "${library}" NORMALIZE is_ours)
  if(is_ours AND EXISTS "${library}")
    copy_resolved("${library}" "${bundle}/lib")
  endif()
endforeach()
foreach(launcher IN LISTS launchers)
  copy_resolved("${launcher}" "${bundle}/bin")
endforeach()
foreach(part etc/openmpi-mca-params.conf lib/pmix share/openmpi share/pmix share/prte ssl/cacert.pem)
  cmake_path(GET part PARENT_PATH folder)
  file(INSTALL "${environment}/${part}" DESTINATION "${bundle}/${folder}" MESSAGE_NEVER)
endforeach()

# conda's compiler has added the environment to the program's search path.
file(RPATH_SET FILE "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/bin/attend"
  NEW_RPATH "$ORIGIN/../${bundle_folder}/lib")
