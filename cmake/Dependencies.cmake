# Finds what Heddle builds on. scripts/build installs it.

set(HEDDLE_DEPS ${PROJECT_SOURCE_DIR}/.deps CACHE PATH "Packages that do not come from the system")

find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_package(PkgConfig REQUIRED)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)
pkg_check_modules(lz4 REQUIRED IMPORTED_TARGET liblz4)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)

find_package(LLVM 22.1 REQUIRED CONFIG HINTS /usr/lib/llvm-22)
find_package(LLD REQUIRED CONFIG HINTS ${LLVM_INSTALL_PREFIX})
find_program(HEDDLE_CLANG clang++ HINTS ${LLVM_TOOLS_BINARY_DIR} NO_DEFAULT_PATH REQUIRED)
add_library(llvm INTERFACE)
target_include_directories(llvm SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_link_libraries(llvm INTERFACE LLVM)

# NVIDIA's headers define the ABI, and nvcc builds the example and the test programs.
include(${CMAKE_CURRENT_LIST_DIR}/CudaToolkit.cmake)
add_library(cuda_headers INTERFACE)
target_include_directories(cuda_headers SYSTEM INTERFACE ${HEDDLE_CUDA_INCLUDE})

# The older runtimes are built on their own headers.
set(HEDDLE_CUDA_12 ${HEDDLE_DEPS}/cuda-12.9)
set(HEDDLE_CUDA_12_INCLUDE ${HEDDLE_CUDA_12}/targets/x86_64-linux/include)
file(GLOB HEDDLE_CUDA_11 ${HEDDLE_DEPS}/cuda-11.8/lib/python*/site-packages/nvidia)
set(HEDDLE_CUDA_11_INCLUDE ${HEDDLE_CUDA_11}/cuda_runtime/include ${HEDDLE_CUDA_11}/cuda_nvcc/include)
if(NOT HEDDLE_CUDA_11 OR NOT EXISTS ${HEDDLE_CUDA_12_INCLUDE})
    message(FATAL_ERROR "${HEDDLE_DEPS} lacks CUDA 11.8 or 12.9. scripts/build installs them.")
endif()

# Many toolkits come without NVML's header.
file(GLOB HEDDLE_NVML_INCLUDE ${HEDDLE_DEPS}/nvml/lib/python*/site-packages/nvidia/cu13/include)
if(NOT HEDDLE_NVML_INCLUDE)
    message(FATAL_ERROR "${HEDDLE_DEPS} lacks NVML's header. scripts/build installs it.")
endif()

if(HEDDLE_TESTS)
    find_package(GTest REQUIRED)
    set(HEDDLE_ROCM ${HEDDLE_DEPS}/rocm CACHE PATH "The HIP runtime that tests run on the simulator")
    find_program(HEDDLE_NVCC_12 nvcc PATHS ${HEDDLE_CUDA_12}/bin NO_DEFAULT_PATH REQUIRED)
endif()
