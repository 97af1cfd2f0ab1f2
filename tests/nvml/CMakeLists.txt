heddle_device_test(nvml DEVICES cpu gfx1100
    COMMAND env HEDDLE_CPU_DEVICES=2 AMDSIM_GPUS=2 HEDDLE_NVML_INCLUDE=${HEDDLE_NVML_INCLUDE}
            $<TARGET_FILE:heddle> run ${HEDDLE_DEPS}/pytest/bin/python -B ${CMAKE_CURRENT_SOURCE_DIR}/test_nvml.py)
