heddle_gtest(random_test SOURCES generator.cpp random_test.cpp writer.cpp USES conformance_fixture cuda heddle_support)
heddle_device_test(random COMMAND $<TARGET_FILE:random_test>)
# The same models hold the CPU's fast forms to its general form, and its instruction sets to each other.
heddle_device_test(random.general COMMAND env HEDDLE_CPU_FORM=general $<TARGET_FILE:random_test> DEVICES cpu)
foreach(level IN ITEMS v2 v3)
    heddle_device_test(random.${level} DEVICES cpu
        COMMAND env HEDDLE_CPU_LEVEL=x86-64-${level} HEDDLE_TEST_SEEDS=1-60 $<TARGET_FILE:random_test>)
endforeach()

# The full run takes about 20 minutes for each device.
foreach(device IN LISTS HEDDLE_TEST_DEVICES HEDDLE_TEST_OTHER_DEVICES ITEMS general.cpu)
    set_tests_properties(random.${device} PROPERTIES TIMEOUT 7200)
endforeach()
