heddle_cuda_program(bugs bugs.cu OPTIONS -arch=sm_80 -lineinfo)
heddle_cuda_program(bugs_debug bugs.cu OPTIONS -arch=sm_80 -G)
heddle_test(memcheck COMMAND Python3::Interpreter -B -m unittest test_memcheck
    ENVIRONMENT PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}:${PROJECT_SOURCE_DIR}/tests/cli HEDDLE_BUILD_DIR=${PROJECT_BINARY_DIR})

# No false alarms. tests/programs runs each of its programs in this way too.
heddle_test(memcheck.warps COMMAND heddle run --check-memory $<TARGET_FILE:warps_test> --gtest_filter=-*RunsOut*)
heddle_test(memcheck.access COMMAND heddle run --check-memory $<TARGET_FILE:access_test>)
heddle_only_in_full_runs(memcheck.access)
