add_library(faulty_driver MODULE faulty_driver.cpp)

foreach(name IN ITEMS bare_system ci_page conformance_program from_git install manual packages system)
    heddle_test(packaging.${name} COMMAND Python3::Interpreter -B -m unittest test_${name}
        ENVIRONMENT PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}:${PROJECT_SOURCE_DIR}/tests/cli
                    HEDDLE_BUILD_DIR=${PROJECT_BINARY_DIR} HEDDLE_DEPS=${HEDDLE_DEPS} HEDDLE_NVCC=${HEDDLE_NVCC})
endforeach()
heddle_only_in_full_runs(packaging.bare_system)
heddle_only_in_full_runs(packaging.from_git)
set_tests_properties(packaging.from_git PROPERTIES TIMEOUT 3600)
