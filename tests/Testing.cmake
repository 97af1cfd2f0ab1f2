# How tests are built and run.

# Tests keep away from the user's kernel cache.
set(HEDDLE_TEST_ENVIRONMENT HEDDLE_CACHE_DIR=${PROJECT_BINARY_DIR}/tests/cache)

# heddle_gtest(NAME SOURCES file... [USES target...])
#
# A GoogleTest program. CTest runs each such program as one process, because HIP takes a second to start.
function(heddle_gtest name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES")
    add_executable(${name} ${arg_SOURCES})
    target_link_libraries(${name} PRIVATE ${arg_USES} GTest::gmock GTest::gtest_main)
    # Optimising assertion macros takes far longer than running them.
    target_compile_options(${name} PRIVATE -O0)
endfunction()

# heddle_test(NAME COMMAND word...): a test that needs no particular device.
function(heddle_test name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "COMMAND;ENVIRONMENT")
    add_test(NAME ${name} COMMAND ${arg_COMMAND})
    set_tests_properties(${name} PROPERTIES TIMEOUT 600 ENVIRONMENT "${HEDDLE_TEST_ENVIRONMENT};${arg_ENVIRONMENT}"
                         FAIL_REGULAR_EXPRESSION "\\[  SKIPPED \\]")
endfunction()

# heddle_exports_test(TARGET FILE): the library must export what NVIDIA's file does.
function(heddle_exports_test target file)
    heddle_test(exports.${target}
        COMMAND Python3::Interpreter ${PROJECT_SOURCE_DIR}/tests/same_exports_test.py $<TARGET_FILE:${target}> ${file})
endfunction()

# Every device test runs on these: the CPU, and a simulated GPU of each wave size.
set(HEDDLE_TEST_DEVICES cpu gfx1100 gfx942)
# Only the smoke set runs on these, unless HEDDLE_TEST_FULL is set when CTest starts.
set(HEDDLE_TEST_OTHER_DEVICES gfx90a gfx1030 gfx1201)
set(HEDDLE_TEST_SMOKE_SET
    cli.self_test conformance program.atomics program.calls program.named_barriers program.warp_operations)

# CTest reads this file at each run.
set(HEDDLE_TEST_SELECTION ${PROJECT_BINARY_DIR}/CTestCustom.cmake)
file(WRITE ${HEDDLE_TEST_SELECTION} "if(DEFINED ENV{HEDDLE_TEST_FULL})\n    return()\nendif()\n")

# heddle_only_in_full_runs(TEST): CTest passes over the test unless HEDDLE_TEST_FULL is set.
function(heddle_only_in_full_runs test)
    file(APPEND ${HEDDLE_TEST_SELECTION} "list(APPEND CTEST_CUSTOM_TESTS_IGNORE ${test})\n")
endfunction()

# Tests named conformance* or linking list their calls here, for tests/coverage.
set(HEDDLE_CALLS_cpu ${PROJECT_BINARY_DIR}/tests/coverage/cpu.txt)
set(HEDDLE_CALLS_gfx1100 ${PROJECT_BINARY_DIR}/tests/coverage/gfx1100.txt)

# heddle_device_test(NAME COMMAND word... [DEVICES device...])
#
# One test for each device, named NAME.DEVICE: `cpu`, or a GPU that the simulator offers to AMD's HIP runtime.
# DEVICES replaces the lists above.
function(heddle_device_test name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "COMMAND;DEVICES")
    if(NOT arg_DEVICES)
        set(arg_DEVICES ${HEDDLE_TEST_DEVICES} ${HEDDLE_TEST_OTHER_DEVICES})
        if(NOT name IN_LIST HEDDLE_TEST_SMOKE_SET)
            foreach(device IN LISTS HEDDLE_TEST_OTHER_DEVICES)
                heddle_only_in_full_runs(${name}.${device})
            endforeach()
        endif()
    endif()
    foreach(device IN LISTS arg_DEVICES)
        if(device STREQUAL "cpu")
            heddle_test(${name}.cpu COMMAND ${arg_COMMAND} ENVIRONMENT HEDDLE_DEVICE=cpu)
        else()
            heddle_test(${name}.${device} COMMAND ${PROJECT_SOURCE_DIR}/scripts/simulate ${device} ${arg_COMMAND}
                        ENVIRONMENT HEDDLE_DEVICE=hip HEDDLE_BUILD_DIR=${PROJECT_BINARY_DIR})
        endif()
        if(name MATCHES "^(conformance|linking$)" AND DEFINED HEDDLE_CALLS_${device})
            set_property(TEST ${name}.${device} APPEND PROPERTY ENVIRONMENT HEDDLE_CALLS_FILE=${HEDDLE_CALLS_${device}})
            set_tests_properties(${name}.${device} PROPERTIES FIXTURES_REQUIRED no_calls FIXTURES_SETUP calls)
        endif()
    endforeach()
endfunction()
