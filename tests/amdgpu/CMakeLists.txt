heddle_gtest(amdgpu_test SOURCES results_test.cpp USES heddle_support kernel_runner)
heddle_device_test(amdgpu.results COMMAND $<TARGET_FILE:amdgpu_test> DEVICES gfx942 gfx1030 gfx1100 gfx1201)

heddle_test(amdgpu.code COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/test_code.py
    ENVIRONMENT HEDDLE=$<TARGET_FILE:heddle> OBJDUMP=${LLVM_TOOLS_BINARY_DIR}/llvm-objdump)
