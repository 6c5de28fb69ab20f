cmake_minimum_required(VERSION 3.25)
project(attend VERSION 0.1.0 LANGUAGES C CXX)

option(ATTEND_CUDA "Build for NVIDIA GPUs, with NCCL" OFF)
option(ATTEND_TESTS "Build the tests" ON)
set(ATTEND_BUNDLE_FROM "" CACHE PATH "A conda environment whose libraries are installed with attend")
option(ATTEND_PACK "Install the GPU pack, as pack/make.sh does" OFF)
set(bundle_folder libexec/attend)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
# LibTorch's headers cost seven seconds a file, so a folder's files are compiled together.
set(CMAKE_UNITY_BUILD ON CACHE BOOL "Compile the files of a target together")
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)

if(ATTEND_CUDA)
  # Machine code from the T4 to Blackwell, and PTX from which later cards compile their own. Only
  # CUDA 12 still has the V100.
  find_package(CUDAToolkit REQUIRED)
  set(architectures 75-real 80-real 90-real 100-real 120)
  if(CUDAToolkit_VERSION VERSION_LESS 12.8)
    set(architectures 75-real 80-real 90)
  endif()
  if(CUDAToolkit_VERSION_MAJOR EQUAL 12)
    list(PREPEND architectures 70-real)
  endif()
  set(CMAKE_CUDA_ARCHITECTURES ${architectures} CACHE STRING "GPU architectures")
  enable_language(CUDA)
  set(CMAKE_CUDA_STANDARD 20)
  set(CMAKE_CUDA_RUNTIME_LIBRARY Shared) # the one that LibTorch uses
endif()

include(Dependencies)
include(EmbedYaml)

# Designated initializers leave out the fields that should be zero.
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wno-missing-field-initializers>")
# Arm always has fused multiply-add, and with it the compiler would round the data plan's and the
# schedule's arithmetic otherwise than on x86-64. The kernels ask for it by name.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off>)
endif()
include_directories(${PROJECT_SOURCE_DIR})

# One target a folder, lowest layer first.
add_subdirectory(core)
add_subdirectory(comm)
add_subdirectory(model)
add_subdirectory(data)
add_subdirectory(checkpoint)
add_subdirectory(decode)
add_subdirectory(score)
add_subdirectory(interop)
add_subdirectory(report)
add_subdirectory(train)
add_subdirectory(launcher)
add_subdirectory(demo)
include(Layers)

if(ATTEND_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
include(Install)
