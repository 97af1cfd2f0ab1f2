heddle_component(cusparse_fixture SOURCES fixture.cpp model.cpp USES cusparse cuda driver_in_use)
target_compile_definitions(cusparse_fixture PRIVATE HEDDLE_CUSPARSE_HEADER="${HEDDLE_CUDA_INCLUDE}/cusparse.h")
target_compile_options(cusparse_fixture PRIVATE -Og)

heddle_gtest(cusparse_test
    SOURCES conversions_test.cpp cpu_faults_test.cpp interface_test.cpp products_test.cpp solves_test.cpp
    USES cusparse_fixture ${CMAKE_DL_LIBS})
heddle_device_test(cusparse COMMAND env HEDDLE_CPU_THREADS=3 $<TARGET_FILE:cusparse_test> DEVICES cpu)
# Debian's rocSPARSE has code for these two.
heddle_device_test(cusparse COMMAND $<TARGET_FILE:cusparse_test> --gtest_filter=-CpuFaults.* DEVICES gfx90a gfx1030)
heddle_only_in_full_runs(cusparse.gfx1030)

heddle_exports_test(cusparse ${HEDDLE_CUDA_INCLUDE}/../lib/libcusparse.so.12)
heddle_test(cusparse.coverage_page COMMAND ${CMAKE_COMMAND} -E compare_files
    ${PROJECT_BINARY_DIR}/libcusparse/generated/libcusparse/coverage.md ${PROJECT_SOURCE_DIR}/docs/cusparse-coverage.md)

# Linked to NVIDIA's library, as a user's program is.
heddle_cuda_program(conjugate_gradients ${PROJECT_SOURCE_DIR}/examples/conjugate_gradients.cu OPTIONS -lcusparse)
# Debian's hipSPARSE is out of reach on gfx1100, where every call is staged.
heddle_device_test(example.conjugate_gradients DEVICES cpu gfx90a gfx1100
    COMMAND $<TARGET_FILE:heddle> run ${CMAKE_CURRENT_BINARY_DIR}/conjugate_gradients ${PROJECT_SOURCE_DIR}/examples/heat.mtx)
