# Every outside library, as an imported target. CMAKE_PREFIX_PATH says where to look.

find_package(Threads REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED COMPONENTS CXX)
find_package(HDF5 REQUIRED COMPONENTS C)
find_package(HighFive 3 REQUIRED)
find_package(CLI11 REQUIRED)
find_package(CURL 7.87 REQUIRED)
find_package(fmt REQUIRED)
find_package(hwy REQUIRED)
find_package(ICU REQUIRED COMPONENTS uc)
find_package(LibArchive REQUIRED)
find_package(LibXml2 2.13 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(spdlog REQUIRED)
find_package(yaml-cpp 0.8 REQUIRED)
find_package(ZLIB REQUIRED)

# find_plain_library(TARGET HEADER file LIBRARIES name...), for those without a usable CMake package.
function(find_plain_library target)
  cmake_parse_arguments(arg "" "HEADER" "LIBRARIES" ${ARGN})
  add_library(${target} INTERFACE IMPORTED)
  find_path(${target}_INCLUDE_DIR ${arg_HEADER} REQUIRED)
  target_include_directories(${target} INTERFACE ${${target}_INCLUDE_DIR})
  foreach(name IN LISTS arg_LIBRARIES)
    find_library(${name}_LIBRARY ${name} REQUIRED)
    target_link_libraries(${target} INTERFACE ${${name}_LIBRARY})
  endforeach()
endfunction()

find_plain_library(Boost HEADER boost/unordered/unordered_flat_map.hpp) # and Spirit X3
find_plain_library(Hwloc HEADER hwloc.h LIBRARIES hwloc)
find_plain_library(SentencePiece HEADER sentencepiece_processor.h
  LIBRARIES sentencepiece_train sentencepiece)
find_plain_library(XxHash HEADER xxhash.h LIBRARIES xxhash)

# LibTorch's own CMake package demands the whole CUDA toolkit and overrides our GPU architectures.
find_plain_library(LibTorch HEADER ATen/core/Tensor.h LIBRARIES torch_cpu c10)
target_include_directories(LibTorch INTERFACE ${LibTorch_INCLUDE_DIR}/torch/csrc/api/include)

if(ATTEND_CUDA)
  find_plain_library(Nccl HEADER nccl.h LIBRARIES nccl)
  find_library(torch_cuda_LIBRARY torch_cuda REQUIRED)
  find_library(c10_cuda_LIBRARY c10_cuda REQUIRED)
  # torch_cuda registers its kernels as it loads, so it must be linked even if no symbol is used.
  target_link_libraries(LibTorch INTERFACE
    -Wl,--push-state,--no-as-needed,${torch_cuda_LIBRARY},--pop-state
    ${torch_cuda_LIBRARY} ${c10_cuda_LIBRARY} CUDA::cudart)
endif()
