# The models run millions of times, so unlike the tests they are optimised.
heddle_component(kernel_models
    SOURCES atomic_trial.cpp cases.cpp inputs.cpp model/bits.cpp model/compare.cpp model/float.cpp model/format.cpp
            model/integer.cpp model/model.cpp model/video.cpp trial.cpp
    USES conformance_fixture cuda heddle_ptx)
target_compile_options(kernel_models PRIVATE -O1)

heddle_gtest(kernels_test SOURCES forms_test.cpp pitfalls_test.cpp USES kernel_models)
heddle_device_test(kernels COMMAND $<TARGET_FILE:kernels_test> --gtest_filter=-Sweep.*)

# In the full run, sweeps take hours.
heddle_device_test(kernels.sweeps COMMAND $<TARGET_FILE:kernels_test> --gtest_filter=Sweep.*
    DEVICES ${HEDDLE_TEST_DEVICES})
list(TRANSFORM HEDDLE_TEST_DEVICES PREPEND kernels.sweeps. OUTPUT_VARIABLE sweeps)
set_tests_properties(${sweeps} PROPERTIES TIMEOUT 86400)

heddle_component(kernel_runner HEADERS run.h USES conformance_fixture cuda)
heddle_gtest(warps_test SOURCES machine_test.cpp matrix_test.cpp USES kernel_runner)
heddle_device_test(kernels.warps COMMAND $<TARGET_FILE:warps_test>)

heddle_gtest(access_test SOURCES access_test.cpp USES kernel_runner heddle_support)
heddle_device_test(kernels.access COMMAND $<TARGET_FILE:access_test>)

# Older processors have other code for memory and for rounding.
foreach(level IN ITEMS v2 v3)
    set(on_level DEVICES cpu COMMAND env HEDDLE_CPU_LEVEL=x86-64-${level})
    heddle_device_test(kernels.access.${level} ${on_level} $<TARGET_FILE:access_test>)
    heddle_device_test(kernels.${level} ${on_level} $<TARGET_FILE:kernels_test> --gtest_filter=Scalar.Float:Pitfall.*)
endforeach()
heddle_only_in_full_runs(kernels.v2.cpu)

heddle_gtest(spellings_test SOURCES spellings_test.cpp USES kernel_models)
target_compile_definitions(spellings_test PRIVATE
    HEDDLE_KERNEL_TESTS="${CMAKE_CURRENT_SOURCE_DIR}" HEDDLE_NVCC="${HEDDLE_NVCC}")
add_dependencies(spellings_test heddle-compiler)
heddle_test(kernels.spellings COMMAND spellings_test)

add_executable(instruction_page instruction_page.cpp)
target_link_libraries(instruction_page PRIVATE heddle_ptx)
set(page ${PROJECT_SOURCE_DIR}/docs/instructions.md)
add_custom_target(instruction-page COMMAND instruction_page > ${page})
heddle_test(docs.instructions COMMAND sh -c "'$<TARGET_FILE:instruction_page>' | diff -u '${page}' -")
