# What scripts/sanitize builds and runs. Only a build with HEDDLE_SANITIZE has this folder.

# The compiler is a process of its own and the simulator stands for hardware, so the ordinary build's serve.
set(HEDDLE_ORDINARY_BUILD ${PROJECT_SOURCE_DIR}/build CACHE PATH "A finished build without sanitizers")
set_target_properties(heddle-compiler PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
file(CREATE_LINK ${HEDDLE_ORDINARY_BUILD}/libexec/heddle/heddle-compiler ${HEDDLE_LIBEXEC_DIR}/heddle-compiler SYMBOLIC)

add_custom_target(sanitized)
add_custom_target(sanitized_full)
add_dependencies(sanitized_full sanitized)

# Tests ask for more memory than there is, and bring their own signal handlers. ROCm's LLVM brings its own stack
# for them, which ASan would try to unmap.
set(options allocator_may_return_null=1:use_sigaltstack=0:handle_segv=0:handle_sigbus=0:halt_on_error=1)

# heddle_sanitized_test(PROGRAM [FULL] [SUFFIX text] DEVICES device... [ENVIRONMENT setting...] [ARGUMENTS word...])
function(heddle_sanitized_test program)
    cmake_parse_arguments(PARSE_ARGV 1 arg "FULL" "SUFFIX" "DEVICES;ENVIRONMENT;ARGUMENTS")
    if(arg_FULL)
        add_dependencies(sanitized_full ${program})
    else()
        add_dependencies(sanitized ${program})
    endif()
    # TSan cannot see how HIP's own threads synchronise, so it would take all that they hand over for races.
    if(HEDDLE_SANITIZE MATCHES thread)
        set(arg_DEVICES cpu)
    endif()

    foreach(device IN LISTS arg_DEVICES)
        set(name sanitized.${program}${arg_SUFFIX}.${device})
        set(command $<TARGET_FILE:${program}> ${arg_ARGUMENTS})
        if(device STREQUAL "cpu")
            set(settings HEDDLE_DEVICE=cpu ASAN_OPTIONS=${options} TSAN_OPTIONS=${options})
        else()
            list(PREPEND command ${PROJECT_SOURCE_DIR}/scripts/simulate ${device})
            # HIP leaks.
            set(settings HEDDLE_DEVICE=hip HEDDLE_BUILD_DIR=${HEDDLE_ORDINARY_BUILD} ASAN_OPTIONS=${options}:detect_leaks=0)
        endif()
        heddle_test(${name} COMMAND ${command} ENVIRONMENT ${settings} UBSAN_OPTIONS=print_stacktrace=1 ${arg_ENVIRONMENT})
        if(arg_FULL)
            heddle_only_in_full_runs(${name})
        endif()
    endforeach()
endfunction()

set(both DEVICES cpu gfx1100)
set(two_devices HEDDLE_CPU_DEVICES=2 AMDSIM_GPUS=2)

heddle_sanitized_test(guest_test ${both})
heddle_sanitized_test(guest_load_test ${both} ARGUMENTS --gtest_filter=Crowd.* ENVIRONMENT HEDDLE_CPU_THREADS=4)

foreach(program IN ITEMS conformance_test conformance_graph_test conformance_memory_test conformance_texture_test)
    heddle_sanitized_test(${program} FULL ${both})
endforeach()
heddle_sanitized_test(conformance_peer_test FULL ${both} ENVIRONMENT ${two_devices})
heddle_sanitized_test(runtime13_test FULL ${both} ENVIRONMENT ${two_devices})
heddle_sanitized_test(cusparse_test FULL DEVICES cpu ARGUMENTS --gtest_filter=-CpuFaults.* ENVIRONMENT HEDDLE_CPU_THREADS=3)
# A routine that meets a wild pointer is abandoned where it stands, and leaks what it held.
heddle_sanitized_test(cusparse_test FULL SUFFIX .faults DEVICES cpu ARGUMENTS --gtest_filter=CpuFaults.*
    ENVIRONMENT HEDDLE_CPU_THREADS=3 LSAN_OPTIONS=detect_leaks=0)
heddle_sanitized_test(guest_nvtx_test FULL DEVICES cpu)
