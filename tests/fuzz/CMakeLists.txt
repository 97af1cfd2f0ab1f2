# libFuzzer's targets. The default build leaves them out; `cmake --build build --target fuzzers` makes them.
#
# They need Clang, whatever builds the rest, so they have commands of their own for the few sources that they try.

set(seconds 900)
set(instrumented -std=c++20 -gline-tables-only -fvisibility=hidden -fno-omit-frame-pointer -D_GLIBCXX_ASSERTIONS
    -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all
    -fsanitize-coverage-ignorelist=${CMAKE_CURRENT_SOURCE_DIR}/not_ours.txt
    -I${PROJECT_SOURCE_DIR} -isystem ${LLVM_INCLUDE_DIRS})

# instrument(LIST SOURCES file... [OPTIONS option...] [DEPENDS file...]): adds their objects to the list.
function(instrument list)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;OPTIONS;DEPENDS")
    foreach(source IN LISTS arg_SOURCES)
        string(MAKE_C_IDENTIFIER ${source} object)
        set(object ${CMAKE_CURRENT_BINARY_DIR}/objects/${object}.o)
        add_custom_command(OUTPUT ${object}
            COMMAND ${HEDDLE_CLANG} ${instrumented} ${arg_OPTIONS} -c ${PROJECT_SOURCE_DIR}/${source} -o ${object}
                    -MD -MF ${object}.d
            DEPENDS ${PROJECT_SOURCE_DIR}/${source} ${arg_DEPENDS}
            DEPFILE ${object}.d
            COMMENT "Instrumenting ${source}"
            VERBATIM)
        list(APPEND ${list} ${object})
    endforeach()
    set(${list} ${${list}} PARENT_SCOPE)
endfunction()

# sources_of(LIST TARGET PATTERN): those of a target in ptx/ that match.
function(sources_of list target pattern)
    get_target_property(sources ${target} SOURCES)
    list(FILTER sources INCLUDE REGEX ${pattern})
    list(TRANSFORM sources PREPEND ptx/)
    set(${list} ${sources} PARENT_SCOPE)
endfunction()

sources_of(sources heddle_ptx "^(container/|isa/|syntax/|error|layout|linker|module)")
instrument(readers SOURCES ${sources} support/file.cpp support/text.cpp OPTIONS -O1)

# Lowering's time is spent in LLVM, and its build's time in LLVM's headers, which are therefore read once.
instrument(header SOURCES ptx/lower/emitter.h OPTIONS -x c++-header -fpch-instantiate-templates)
get_source_file_property(bitcode ${PROJECT_SOURCE_DIR}/ptx/ir/library.cpp TARGET_DIRECTORY heddle-compiler OBJECT_DEPENDS)
sources_of(sources heddle-compiler "^ir/")
instrument(lower SOURCES ${sources} OPTIONS -DHEDDLE_LIBRARY_BITCODE="${bitcode}" DEPENDS heddle_library)
sources_of(sources heddle-compiler "^lower/")
instrument(lower SOURCES ${sources} tests/fuzz/lower.cpp OPTIONS -include-pch ${header} DEPENDS ${header})

instrument(mutator SOURCES tests/fuzz/mutator.cpp OPTIONS -O1)
instrument(ptx SOURCES tests/fuzz/ptx.cpp OPTIONS -O1)
instrument(fatbin SOURCES tests/fuzz/fatbin.cpp OPTIONS -O1)
instrument(elf SOURCES tests/fuzz/elf.cpp cli/inputs/dynamic.cpp OPTIONS -O1)
list(APPEND ptx ${mutator})
list(APPEND lower ${mutator})
set(lower_libraries $<TARGET_FILE:LLVM>)

add_custom_command(OUTPUT seeds/ptx.dict
    COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/seeds.py ${PROJECT_SOURCE_DIR}/tests
            ${PROJECT_BINARY_DIR}/tests seeds
    DEPENDS seeds.py ../kernels/spellings_in_use.txt)
set(all seeds/ptx.dict)

foreach(name IN ITEMS elf fatbin lower ptx)
    add_custom_command(OUTPUT fuzz_${name}
        COMMAND ${HEDDLE_CLANG} ${instrumented} -fuse-ld=lld ${${name}} ${readers} ${${name}_libraries}
                $<TARGET_FILE:fmt::fmt> ${lz4_LINK_LIBRARIES} ${xxhash_LINK_LIBRARIES} ${zstd_LINK_LIBRARIES}
                -o fuzz_${name}
        DEPENDS ${${name}} ${readers}
        VERBATIM)
    list(APPEND all fuzz_${name})

    set(folder ${CMAKE_CURRENT_BINARY_DIR})
    file(MAKE_DIRECTORY ${folder}/objects ${folder}/corpus/${name})
    heddle_test(fuzz.${name}
        COMMAND ${folder}/fuzz_${name} corpus/${name} seeds/${name} -dict=seeds/${name}.dict -max_total_time=${seconds}
                -max_len=32768 -timeout=10 -artifact_prefix=${name}- -print_final_stats=1)
    math(EXPR timeout "2 * ${seconds}")
    set_tests_properties(fuzz.${name} PROPERTIES TIMEOUT ${timeout})
    heddle_only_in_full_runs(fuzz.${name})
endforeach()

add_custom_target(fuzzers DEPENDS ${all})
add_dependencies(fuzzers linking_inputs parts)

# This only puts the targets' sources where the linters look for their flags.
add_library(fuzz_sources OBJECT EXCLUDE_FROM_ALL elf.cpp fatbin.cpp lower.cpp mutator.cpp ptx.cpp)
target_include_directories(fuzz_sources PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(fuzz_sources PRIVATE llvm)
