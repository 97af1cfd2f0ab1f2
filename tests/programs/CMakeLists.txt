add_executable(compiles_everywhere compiles_everywhere.cpp)
target_link_libraries(compiles_everywhere PRIVATE heddle_ptx)
add_dependencies(compiles_everywhere heddle-compiler)

function(heddle_compile_test name ptx)
    heddle_test(compile.${name} COMMAND compiles_everywhere ${ptx})
endfunction()

# heddle_program_test(NAME SOURCE [NVCC compiler] [OPTIONS option...]): runs it on each device, and checked.
function(heddle_program_test name source)
    heddle_cuda_program(${name} ${source} ${ARGN})
    heddle_device_test(program.${name} COMMAND $<TARGET_FILE:heddle> run ${CMAKE_CURRENT_BINARY_DIR}/${name})
    heddle_test(memcheck.${name} COMMAND heddle run --check-memory ${CMAKE_CURRENT_BINARY_DIR}/${name})
    heddle_compile_test(${name} $<TARGET_PROPERTY:${name}_program,PTX>)
endfunction()

foreach(name IN ITEMS
        atomics block_shapes calls conversions float_math grid_sync hand_offs host_memory host_threads
        integer_math matrix_multiply named_barriers recursion sorting spin_locks streams tensor_cores textures
        variables vector_add warp_operations)
    heddle_program_test(${name} ${name}.cu)
endforeach()
heddle_program_test(graph_solver graph_solver.cu)
heddle_program_test(member_masks member_masks.cu OPTIONS -arch=sm_80)
heddle_program_test(indirect_calls indirect_calls.cu)
heddle_program_test(system_calls system_calls.cu)

# The libraries' kernels are large, so only the full run compiles them for every GPU.
heddle_program_test(cub_and_thrust cub_and_thrust.cu)
heddle_program_test(groups groups.cu OPTIONS -arch=sm_80)
heddle_program_test(libcudacxx libcudacxx.cu OPTIONS -arch=sm_80)
foreach(name IN ITEMS cub_and_thrust groups libcudacxx)
    heddle_only_in_full_runs(compile.${name})
endforeach()

# CUDA 12's runtime finds kernels and variables through other calls, and compresses its PTX otherwise.
heddle_program_test(variables_cuda12 variables.cu NVCC ${HEDDLE_NVCC_12} OPTIONS -Wno-deprecated-gpu-targets)

# With `-cudart shared` a program gets our runtime.
function(heddle_shared_runtime_test name source)
    heddle_cuda_program(${name} ${source} ${ARGN} -cudart shared)
    heddle_device_test(program.${name} DEVICES cpu gfx1100
        COMMAND $<TARGET_FILE:heddle> run ${CMAKE_CURRENT_BINARY_DIR}/${name} ${CMAKE_CURRENT_BINARY_DIR}/${name}_plugin)
endfunction()

set(nvcc_13 NVCC ${HEDDLE_NVCC} OPTIONS)
set(nvcc_12 NVCC ${HEDDLE_NVCC_12} OPTIONS -Wno-deprecated-gpu-targets)
foreach(major IN ITEMS 12 13)
    heddle_shared_runtime_test(lifetimes_cudart${major} lifetimes.cu ${nvcc_${major}})
    heddle_cuda_program(lifetimes_cudart${major}_plugin lifetimes.cu ${nvcc_${major}}
        -cudart shared -shared -Xcompiler -fPIC,-fno-gnu-unique -DPLUGIN)
endforeach()
heddle_shared_runtime_test(graph_solver_cudart13 graph_solver.cu ${nvcc_13})
heddle_shared_runtime_test(host_threads_cudart13 host_threads.cu ${nvcc_13} --default-stream per-thread)
heddle_shared_runtime_test(textures_cudart12 textures.cu ${nvcc_12})

heddle_compile_test(lifetimes $<TARGET_PROPERTY:lifetimes_cudart13_program,PTX>)
heddle_compile_test(self_test ${PROJECT_SOURCE_DIR}/cli/self_test/kernels.ptx)

heddle_cuda_program(path_tracer ${PROJECT_SOURCE_DIR}/examples/path_tracer.cu)
heddle_device_test(example.path_tracer
    COMMAND $<TARGET_FILE:heddle> run ${CMAKE_CURRENT_BINARY_DIR}/path_tracer /dev/null 60 4)
heddle_compile_test(path_tracer $<TARGET_PROPERTY:path_tracer_program,PTX>)

# This program overflows its stack on purpose, and that must be the one fault.
set_tests_properties(memcheck.recursion PROPERTIES PASS_REGULAR_EXPRESSION
    "^heddle: kernel recurseTo[^\n]* ran out of stack[^\n]*\n[0-9]+ checks held, 0 did not\nheddle: the memory check found faults\n$")
