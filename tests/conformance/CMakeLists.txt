heddle_component(conformance_fixture
    SOURCES fixture.cpp graph_fixture.cpp memory_fixture.cpp USES cuda_headers driver_in_use GTest::gmock)
target_compile_definitions(conformance_fixture PUBLIC CUDA_ENABLE_DEPRECATED)
target_compile_options(conformance_fixture PRIVATE -O0)

heddle_gtest(conformance_test
    SOURCES context_test.cpp copy_test.cpp device_test.cpp launch_test.cpp memory_test.cpp module_test.cpp
            process_test.cpp stale_handle_test.cpp stream_test.cpp
    USES conformance_fixture cuda ${CMAKE_DL_LIBS})
heddle_device_test(conformance COMMAND $<TARGET_FILE:conformance_test>)

heddle_gtest(conformance_memory_test
    SOURCES hints_and_batches_test.cpp partner.cpp pool_test.cpp sharing_test.cpp virtual_memory_test.cpp
    USES conformance_fixture cuda)
heddle_device_test(conformance.memory COMMAND $<TARGET_FILE:conformance_memory_test>)

heddle_gtest(conformance_graph_test
    SOURCES graph_capture_test.cpp graph_control_test.cpp graph_launch_test.cpp graph_node_test.cpp graph_test.cpp
    USES conformance_fixture cuda)
heddle_device_test(conformance.graphs COMMAND $<TARGET_FILE:conformance_graph_test>)

heddle_gtest(conformance_peer_test SOURCES peer_test.cpp USES conformance_fixture cuda)
heddle_device_test(conformance.peers
    COMMAND env HEDDLE_CPU_DEVICES=2 AMDSIM_GPUS=2 $<TARGET_FILE:conformance_peer_test>)

heddle_gtest(conformance_texture_test
    SOURCES array_test.cpp sampling_test.cpp surface_test.cpp texture_handle_test.cpp texture_model.cpp
    USES conformance_fixture cuda)
heddle_device_test(conformance.textures COMMAND $<TARGET_FILE:conformance_texture_test>)

add_subdirectory(program)
add_subdirectory(runtime)
