# Heddle inside other people's processes. See docs/guest.md.

heddle_component(guest_fixture SOURCES fixture.cpp USES conformance_fixture cuda cudart13)
target_compile_options(guest_fixture PRIVATE -O0)

heddle_gtest(guest_test SOURCES exit_test.cpp fork_test.cpp host_test.cpp USES guest_fixture ${CMAKE_DL_LIBS})
target_compile_definitions(guest_test PRIVATE HOSTS_LLVM="$<TARGET_FILE:LLVM>")
heddle_device_test(guest COMMAND $<TARGET_FILE:guest_test> DEVICES cpu gfx1100)

heddle_gtest(guest_load_test SOURCES crowd_test.cpp endurance_test.cpp USES guest_fixture)
heddle_device_test(guest.load COMMAND $<TARGET_FILE:guest_load_test> DEVICES cpu gfx1100)

heddle_gtest(guest_nvtx_test SOURCES nvtx_test.cpp USES cuda_headers nvToolsExt heddle_support)
target_compile_definitions(guest_nvtx_test PRIVATE NVTX_NO_IMPL)
heddle_test(guest.nvtx COMMAND guest_nvtx_test)

# A host that knows nothing of CUDA, and a library for it with NVIDIA's runtime inside, or with ours.
add_executable(plugin_host plugin_host.cpp)
target_link_libraries(plugin_host PRIVATE ${CMAKE_DL_LIBS})
foreach(runtime IN ITEMS static shared)
    heddle_cuda_program(plugin_${runtime} plugin.cu OPTIONS -cudart ${runtime} -shared -Xcompiler -fPIC,-fno-gnu-unique)
    foreach(scenario IN ITEMS reload leave_running)
        heddle_device_test(guest.${scenario}.${runtime}_runtime DEVICES cpu gfx1100 COMMAND
            $<TARGET_FILE:heddle> run $<TARGET_FILE:plugin_host> ${scenario} ${CMAKE_CURRENT_BINARY_DIR}/plugin_${runtime})
    endforeach()
endforeach()
