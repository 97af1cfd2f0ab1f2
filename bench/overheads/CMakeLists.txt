heddle_component(heddle_overheads USES heddle_support)

foreach(name IN ITEMS allocations copies first_use graphs idle round_trip)
    add_executable(bench_${name} ${name}.cpp)
    target_link_libraries(bench_${name} PRIVATE heddle_overheads cuda)
    list(APPEND programs bench_${name})
endforeach()

heddle_cuda_program(bench_launch launch.cu OPTIONS -O2 -cudart shared -Xlinker -rpath,${HEDDLE_CUDA_INCLUDE}/../lib)

add_library(bench_nothing SHARED nothing.cpp)
add_executable(bench_ranges ranges.cpp)
target_link_libraries(bench_ranges PRIVATE heddle_overheads heddle_nvtx_headers nvToolsExt bench_nothing)

find_package(OpenCL REQUIRED)
add_executable(bench_round_trip_opencl round_trip_opencl.cpp)
target_link_libraries(bench_round_trip_opencl PRIVATE heddle_overheads OpenCL::OpenCL)
target_compile_definitions(bench_round_trip_opencl PRIVATE CL_TARGET_OPENCL_VERSION=300)

add_custom_target(bench_overheads DEPENDS heddle ${programs} bench_launch_program bench_ranges
    bench_round_trip_opencl cub_and_thrust_program vector_add_program)
