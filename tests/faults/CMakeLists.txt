# These link the whole driver, to get between it and what it calls.
heddle_component(faults_workload SOURCES workload.cpp USES conformance_fixture)
heddle_gtest(allocation_faults_test SOURCES allocation_test.cpp USES faults_workload heddle_cuda_exports)
heddle_test(faults.allocation COMMAND allocation_faults_test ENVIRONMENT HEDDLE_DEVICE=cpu)
heddle_gtest(hip_faults_test SOURCES hip_test.cpp USES faults_workload heddle_cuda_exports)
heddle_device_test(faults.hip COMMAND $<TARGET_FILE:hip_faults_test> DEVICES gfx1100)
add_dependencies(faults_workload heddle-compiler)

heddle_gtest(full_device_test SOURCES full_device_test.cpp USES conformance_fixture cuda)
heddle_device_test(faults.full_device DEVICES cpu gfx1100
    COMMAND env HEDDLE_CPU_MEMORY_PERCENT=10 $<TARGET_FILE:full_device_test>)

add_library(full_disk MODULE full_disk.cpp)

foreach(name IN ITEMS cache_folder limits worker)
    heddle_test(faults.${name} COMMAND Python3::Interpreter -B -m unittest test_${name}
        ENVIRONMENT PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}:${PROJECT_SOURCE_DIR}/tests/cli
                    HEDDLE_BUILD_DIR=${PROJECT_BINARY_DIR})
endforeach()
