# Instruction counts on the simulator, for Heddle's code and for Clang's. See docs/performance-amd.md.

set(gpus gfx1100 gfx942)
set(lanes 32 64)
set(native_header ${CMAKE_CURRENT_SOURCE_DIR}/native.h)

file(GLOB kernels CONFIGURE_DEPENDS ../kernels/*.cu kernels/*.cu)
foreach(source IN LISTS kernels)
    cmake_path(GET source STEM name)
    add_custom_command(OUTPUT ${name}.fatbin COMMAND ${HEDDLE_NVCC} -fatbin ${source} -o ${name}.fatbin
                       DEPENDS ${source} VERBATIM)
    list(APPEND code ${name}.fatbin)
    foreach(gpu size IN ZIP_LISTS gpus lanes)
        # HIP 5.2's headers need a macro that Clang no longer defines.
        add_custom_command(OUTPUT ${name}.${gpu}.so
            COMMAND ${HEDDLE_CLANG} -x hip -O3 --offload-arch=${gpu} --offload-device-only --no-gpu-bundle-output
                    -mcode-object-version=5 -D__AMDGCN_WAVEFRONT_SIZE=${size} --rocm-path=/usr
                    --rocm-device-lib-path=${HEDDLE_DEPS}/rocm-device-libs/lib/amdgcn/bitcode
                    -include ${native_header} ${source} -o ${name}.${gpu}.so
            DEPENDS ${source} ${native_header} VERBATIM)
        list(APPEND code ${name}.${gpu}.so)
    endforeach()
endforeach()

add_library(bench_amd_main OBJECT main.cpp workloads.cpp)
target_link_libraries(bench_amd_main PUBLIC heddle_bench)
target_compile_definitions(bench_amd_main INTERFACE HEDDLE_BENCH_KERNELS="${CMAKE_CURRENT_BINARY_DIR}")

add_executable(bench_amd_heddle ../cuda.cpp)
target_link_libraries(bench_amd_heddle PRIVATE bench_amd_main cuda)

add_executable(bench_amd_native hip.cpp)
target_compile_definitions(bench_amd_native PRIVATE __HIP_PLATFORM_AMD__)
target_link_libraries(bench_amd_native PRIVATE bench_amd_main ${PROJECT_BINARY_DIR}/tests/amdsim/lib/libamdhip64.so.6)
# HIP needs the newer C++ library that scripts/simulate provides.
target_link_options(bench_amd_native PRIVATE LINKER:--allow-shlib-undefined)

file(CREATE_LINK ${LLVM_TOOLS_BINARY_DIR}/llvm-readelf ${CMAKE_CURRENT_BINARY_DIR}/llvm-readelf SYMBOLIC)
add_custom_target(bench_amd DEPENDS ${code})
add_dependencies(bench_amd amdsim bench_amd_heddle bench_amd_native heddle)
