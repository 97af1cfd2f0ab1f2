# These programs are linked to NVIDIA's runtime, as a user's are. Under `heddle run` they get ours, and with
# `--keep cudart` they show that NVIDIA's meets the same expectations.

add_custom_command(OUTPUT kernels.fatbin DEPENDS kernels.ptx VERBATIM
    COMMAND ${HEDDLE_NVCC_12} -fatbin -arch=compute_75 ${CMAKE_CURRENT_SOURCE_DIR}/kernels.ptx -o kernels.fatbin)
add_custom_target(runtime_test_kernels DEPENDS kernels.fatbin)

function(heddle_runtime_test major name library include)
    set(program runtime${major}_test)
    heddle_gtest(${program} SOURCES fixture.cpp layer_test.cpp ${ARGN} USES ${library} driver_in_use)
    target_include_directories(${program} SYSTEM PRIVATE ${include})
    target_include_directories(${program} PRIVATE $<TARGET_PROPERTY:conformance_runtime,INTERFACE_INCLUDE_DIRECTORIES>)
    target_compile_definitions(${program} PRIVATE
        CUDA_ENABLE_DEPRECATED HEDDLE_TEST_FATBIN="${CMAKE_CURRENT_BINARY_DIR}/kernels.fatbin")
    target_link_options(${program} PRIVATE LINKER:--disable-new-dtags)
    add_dependencies(${program} runtime_test_kernels)

    set(run env HEDDLE_CPU_DEVICES=2 AMDSIM_GPUS=2 $<TARGET_FILE:heddle> run)
    heddle_device_test(${name} COMMAND ${run} $<TARGET_FILE:${program}>)
    heddle_device_test(runtime${major}.nvidias COMMAND ${run} --keep cudart $<TARGET_FILE:${program}> DEVICES cpu)
endfunction()

heddle_component(conformance_runtime)

find_library(HEDDLE_CUDART_13 libcudart.so.13 PATHS ${HEDDLE_CUDA_INCLUDE}/../lib NO_DEFAULT_PATH REQUIRED)
set(cudart_13 ${HEDDLE_CUDART_13})
if(HEDDLE_SANITIZE) # Those tests do without `heddle run`, and it is our runtime that they are to watch.
    set(cudart_13 cudart13)
endif()
set(cudart_12 ${HEDDLE_CUDA_12}/lib/libcudart.so.12)
set(cudart_11 ${HEDDLE_CUDA_11}/cuda_runtime/lib/libcudart.so.11.0)

heddle_runtime_test(13 conformance.runtime ${cudart_13} ${HEDDLE_CUDA_INCLUDE}
    copy_test.cpp device_test.cpp graph_test.cpp kernel_test.cpp memory_test.cpp stream_test.cpp ../partner.cpp)
target_link_libraries(runtime13_test PRIVATE conformance_fixture cuda)
heddle_runtime_test(12 runtime12 ${cudart_12} ${HEDDLE_CUDA_12_INCLUDE} older_test.cpp)
heddle_runtime_test(11 runtime11 ${cudart_11} "${HEDDLE_CUDA_11_INCLUDE}" older_test.cpp reference_test.cpp)

heddle_exports_test(cudart13 ${HEDDLE_CUDART_13})
heddle_exports_test(cudart12 ${cudart_12})
heddle_exports_test(cudart11 ${cudart_11})
