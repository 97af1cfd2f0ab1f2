heddle_component(heddle_bench SOURCES runner.cpp workload.cpp workloads.cpp USES heddle_support)

file(GLOB kernels CONFIGURE_DEPENDS kernels/*.cu)
foreach(source IN LISTS kernels)
    cmake_path(GET source STEM name)
    add_custom_command(OUTPUT ${name}.fatbin COMMAND ${HEDDLE_NVCC} -fatbin ${source} -o ${name}.fatbin
                       DEPENDS ${source} VERBATIM)
    list(APPEND fatbins ${name}.fatbin)
endforeach()

add_executable(bench_cuda cuda.cpp ${fatbins})
target_link_libraries(bench_cuda PRIVATE heddle_bench cuda)
target_compile_definitions(bench_cuda PRIVATE HEDDLE_BENCH_KERNELS="${CMAKE_CURRENT_BINARY_DIR}")

find_package(OpenCL REQUIRED)
add_executable(bench_opencl opencl.cpp)
target_link_libraries(bench_opencl PRIVATE heddle_bench OpenCL::OpenCL)
target_compile_definitions(bench_opencl PRIVATE
    HEDDLE_BENCH_KERNELS="${CMAKE_CURRENT_SOURCE_DIR}/kernels" CL_TARGET_OPENCL_VERSION=300)

heddle_cuda_program(bench_sort sort.cu OPTIONS -O2)
set_target_properties(bench_sort_program PROPERTIES EXCLUDE_FROM_ALL ON)

add_custom_target(benchmarks DEPENDS heddle bench_cuda bench_opencl bench_sort_program bench_overheads)

add_subdirectory(amd)
add_subdirectory(overheads)
add_subdirectory(sparse)
