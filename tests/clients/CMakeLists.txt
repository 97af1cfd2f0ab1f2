# scripts/test installs the clients. Nothing here needs them to build.
set(heddle_run $<TARGET_FILE:heddle> run)
set(environment env PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}:${PROJECT_SOURCE_DIR}/tests/cli PYTHONDONTWRITEBYTECODE=1
    HEDDLE_BUILD_DIR=${PROJECT_BINARY_DIR} HEDDLE_DEPS=${HEDDLE_DEPS})
set(unittest ${environment} ${Python3_EXECUTABLE} -m unittest)
set(numba ${environment} ${heddle_run} ${HEDDLE_DEPS}/numba/bin/python ${CMAKE_CURRENT_SOURCE_DIR}/numba_suite.py)
# CuPy's own cache would hide a change in the shim.
set(with_cupy ${environment} CONDA_PREFIX=${HEDDLE_DEPS}/cupy CUPY_CACHE_IN_MEMORY=1
    ${heddle_run} ${HEDDLE_DEPS}/cupy/bin/python -m unittest)

# slow_test(NAME DEVICES device... COMMAND word...): one that only the full run has.
function(slow_test name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "COMMAND;DEVICES")
    heddle_device_test(${name} COMMAND ${arg_COMMAND} DEVICES ${arg_DEVICES})
    foreach(device IN LISTS arg_DEVICES)
        heddle_only_in_full_runs(${name}.${device})
        set_tests_properties(${name}.${device} PROPERTIES TIMEOUT 7200)
    endforeach()
endfunction()

heddle_test(clients.shims COMMAND ${heddle_run} ${unittest} test_shims
    ENVIRONMENT HEDDLE_DEVICE=cpu HEDDLE_NVCC=${HEDDLE_NVCC})
heddle_test(clients.shim_loading COMMAND ${unittest} test_shim_loading)

heddle_device_test(clients.numba_slice COMMAND ${numba} @${CMAKE_CURRENT_SOURCE_DIR}/numba_slice.txt DEVICES cpu)
heddle_device_test(clients.numba_smoke COMMAND ${numba} @${CMAKE_CURRENT_SOURCE_DIR}/numba_smoke.txt DEVICES gfx1100)
slow_test(clients.numba_smoke COMMAND ${numba} @${CMAKE_CURRENT_SOURCE_DIR}/numba_smoke.txt DEVICES gfx942)
slow_test(clients.numba COMMAND ${numba} DEVICES cpu)

set(smoke test_cupy.Smoke test_cupy_sparse.Products.test_with_a_vector test_cuda_core)
heddle_device_test(clients.cupy COMMAND ${with_cupy} test_cupy test_cupy_sparse test_cuda_core DEVICES cpu)
heddle_device_test(clients.cupy_smoke COMMAND ${with_cupy} ${smoke} DEVICES gfx942)
slow_test(clients.cupy_smoke COMMAND ${with_cupy} ${smoke} DEVICES gfx1100)

slow_test(clients.hashcat COMMAND ${unittest} test_hashcat DEVICES cpu)
slow_test(clients.ggml COMMAND ${with_cupy} test_ggml DEVICES cpu)

add_executable(compile_sample compile_sample.cpp)
target_link_libraries(compile_sample PRIVATE heddle_ptx heddle_device)
add_dependencies(compile_sample heddle-compiler)
foreach(target IN ITEMS cpu gfx1100 gfx942)
    set(name clients.llama_kernels_for_${target})
    heddle_test(${name} COMMAND compile_sample ${HEDDLE_DEPS}/llama/lib/libggml-cuda.so ${target} 200)
    heddle_only_in_full_runs(${name})
    set_tests_properties(${name} PROPERTIES TIMEOUT 7200)
endforeach()
