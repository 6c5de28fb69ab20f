# At install time: copies what the `engine` and the `programs` need of the conda `environment` into a
# folder of attend's own, so that it can shadow nothing of the user's. conda's files find each other
# by relative paths. Libraries that match `left_to_host` stay out.

cmake_policy(VERSION 3.25)
if(POLICY CMP0207)
  cmake_policy(SET CMP0207 NEW)
endif()

set(bundle "${CMAKE_INSTALL_PREFIX}/${bundle_folder}")
set(launchers mpirun prterun prted)
list(TRANSFORM launchers PREPEND "${environment}/bin/")

# find_in_lib(RESULT PATTERN...)
function(find_in_lib result)
  list(TRANSFORM ARGN PREPEND "${environment}/lib/")
  file(GLOB found ${ARGN})
  foreach(file IN LISTS found)
    cmake_path(GET file FILENAME name)
    if(name MATCHES "${left_to_host}")
      list(REMOVE_ITEM found "${file}")
    endif()
  endforeach()
  set(${result} ${found} PARENT_SCOPE)
endfunction()

# What is loaded by name as the program runs: MKL's code for each CPU, and CUDA's compiler.
find_in_lib(loaded_later libmkl_def.so* libmkl_mc3.so* libmkl_avx*.so* libmkl_vml_*.so*
  libcaffe2_nvrtc.so* libnvrtc-builtins.so*)

# NCCL first tries these names. It would otherwise get the system's libibverbs beside ours, with
# drivers that register with the wrong one.
find_in_lib(for_nccl libibverbs.so libmlx5.so)
list(APPEND loaded_later ${for_nccl})

# InfiniBand. UCX and UCC look for their modules in a folder beside themselves, and
# launcher/installation.cpp loads the verbs drivers. MPI is only ever given host memory, so the
# modules for GPUs stay out: each is tied to one version of CUDA, which need not be ours.
find_in_lib(modules ucx/libuc[mst]_*.so.0 ucc/*.so libibverbs/*.so)
list(FILTER modules EXCLUDE REGEX "_(cuda|gda|nccl)[^/]*$")
# Some drivers are links to a library in lib/, and find what they need from there.
file(REAL_PATH "${environment}/lib" lib)
foreach(module IN LISTS modules)
  file(REAL_PATH "${module}" file)
  cmake_path(GET file FILENAME name)
  if(file STREQUAL "${lib}/${name}")
    list(APPEND loaded_later "${environment}/lib/${name}")
  else()
    list(APPEND plain_modules "${module}")
  endif()
endforeach()

list(TRANSFORM programs PREPEND "${built_programs}/" OUTPUT_VARIABLE executables)
file(GET_RUNTIME_DEPENDENCIES EXECUTABLES "${engine}" ${executables} ${launchers}
  MODULES ${loaded_later} ${plain_modules}
  DIRECTORIES "${environment}/lib" PRE_EXCLUDE_REGEXES "${left_to_host}"
  RESOLVED_DEPENDENCIES_VAR libraries CONFLICTING_DEPENDENCIES_PREFIX ambiguous)
foreach(name IN LISTS ambiguous_FILENAMES)
  list(APPEND libraries "${environment}/lib/${name}")
endforeach()

# Copies the file that `link` leads to, under the link's name. Further names of that file become
# links to the copy, so that it is stored and loaded once.
function(copy_resolved link folder)
  cmake_path(GET link FILENAME name)
  file(REAL_PATH "${link}" file)
  get_property(copy GLOBAL PROPERTY "copy of ${file}")
  if(NOT copy)
    file(INSTALL "${file}" DESTINATION "${folder}" RENAME "${name}" USE_SOURCE_PERMISSIONS MESSAGE_NEVER)
    set_property(GLOBAL PROPERTY "copy of ${file}" "${folder}/${name}")
  elseif(NOT copy STREQUAL "${folder}/${name}")
    cmake_path(RELATIVE_PATH copy BASE_DIRECTORY "${folder}")
    file(MAKE_DIRECTORY "$ENV{DESTDIR}${folder}")
    file(CREATE_LINK "${copy}" "$ENV{DESTDIR}${folder}/${name}" SYMBOLIC)
  endif()
endfunction()

foreach(library IN LISTS libraries loaded_later)
  cmake_path(IS_PREFIX environment "${library}" NORMALIZE is_ours)
  cmake_path(NORMAL_PATH library)
  if(is_ours AND EXISTS "${library}" AND NOT library IN_LIST modules)
    copy_resolved("${library}" "${bundle}/lib")
  endif()
endforeach()
foreach(file IN LISTS launchers modules)
  cmake_path(RELATIVE_PATH file BASE_DIRECTORY "${environment}" OUTPUT_VARIABLE place)
  cmake_path(GET place PARENT_PATH folder)
  copy_resolved("${file}" "${bundle}/${folder}")
endforeach()
foreach(part etc/openmpi-mca-params.conf etc/ucx lib/pmix share/openmpi share/pmix share/prte
    ssl/cacert.pem)
  cmake_path(GET part PARENT_PATH folder)
  file(INSTALL "${environment}/${part}" DESTINATION "${bundle}/${folder}" MESSAGE_NEVER)
endforeach()

# conda's compiler has added the environment to the programs' search paths.
foreach(program IN LISTS programs)
  file(RPATH_SET FILE "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/bin/${program}"
    NEW_RPATH "$ORIGIN/../${bundle_folder}/lib")
endforeach()
file(RPATH_SET FILE "$ENV{DESTDIR}${bundle}/attend" NEW_RPATH "$ORIGIN/lib")
