# The kinds of target that Heddle is made of.

# The build folder has the shape of an installation.
set(HEDDLE_BIN_DIR ${PROJECT_BINARY_DIR}/bin)
set(HEDDLE_LIB_DIR ${PROJECT_BINARY_DIR}/lib/heddle)
set(HEDDLE_LIBEXEC_DIR ${PROJECT_BINARY_DIR}/libexec/heddle)

# heddle_component(NAME [SOURCES file...] [USES target...] [HEADERS path...])
#
# A static library for the current folder. Headers are included by their path from the project's root, but the
# root is on no include path: a component publishes links to its own folder (or only to HEADERS), so that
# including a component that is not in USES fails to build.
function(heddle_component name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES;HEADERS")
    if(arg_SOURCES)
        add_library(${name} STATIC ${arg_SOURCES})
        target_precompile_headers(${name} PRIVATE ${HEDDLE_PRECOMPILED_HEADERS})
        set(scope PUBLIC)
    else()
        add_library(${name} INTERFACE)
        set(scope INTERFACE)
    endif()

    set(links ${PROJECT_BINARY_DIR}/include/${name})
    if(NOT arg_HEADERS)
        set(arg_HEADERS ${CMAKE_CURRENT_SOURCE_DIR})
    endif()
    foreach(header IN LISTS arg_HEADERS)
        cmake_path(ABSOLUTE_PATH header)
        cmake_path(RELATIVE_PATH header BASE_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_VARIABLE link)
        cmake_path(GET link PARENT_PATH parent)
        file(MAKE_DIRECTORY ${links}/${parent})
        file(CREATE_LINK ${header} ${links}/${link} SYMBOLIC)
    endforeach()
    target_include_directories(${name} ${scope} ${links})
    target_link_libraries(${name} ${scope} ${arg_USES})
endfunction()

# heddle_guest_library(TARGET)
#
# Makes a shared library fit to live in other people's processes: it brings its own hidden C++ runtime, and
# is never unloaded, because its threads and its state outlast any dlclose.
function(heddle_guest_library target)
    target_link_options(${target} PRIVATE LINKER:--exclude-libs,ALL LINKER:-z,nodelete)
    # A sanitizer's functions are in the program, and it must see the calls of the C++ runtime.
    if(NOT HEDDLE_SANITIZE)
        target_link_options(${target} PRIVATE -static-libstdc++ -static-libgcc LINKER:--no-undefined)
    endif()
endfunction()

# heddle_generate(FOLDER SCRIPT file HEADER file INCLUDE folder... OUTPUTS name... DEPENDS file...
#                 [OPTIONS option...])
#
# Preprocesses a header into FOLDER/api.ii, and has a script write the OUTPUTS from it, into the same folder.
function(heddle_generate folder)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "SCRIPT;HEADER" "INCLUDE;OUTPUTS;DEPENDS;OPTIONS")
    set(shared ${PROJECT_SOURCE_DIR}/support/generator)
    list(TRANSFORM arg_OUTPUTS PREPEND ${folder}/)
    list(TRANSFORM arg_INCLUDE PREPEND -I)
    file(MAKE_DIRECTORY ${folder})
    add_custom_command(
        OUTPUT ${arg_OUTPUTS}
        COMMAND ${CMAKE_CXX_COMPILER} -E -P -dD -w -x c++ ${arg_OPTIONS} -I${shared}/standins ${arg_INCLUDE}
                ${arg_HEADER} -o ${folder}/api.ii
        COMMAND ${CMAKE_COMMAND} -E env PYTHONPATH=${shared}
                ${Python3_EXECUTABLE} -B ${arg_SCRIPT} ${folder}/api.ii ${folder}
        WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
        DEPENDS ${arg_SCRIPT} ${arg_HEADER} ${arg_DEPENDS} generator/printing.txt
                ${shared}/c_header.py ${shared}/command.py ${shared}/signatures.py
        VERBATIM)
endfunction()

# heddle_replacement(TARGET NAME name VERSION version EXPORTS pattern)
#
# Makes a shared library stand in for NVIDIA's libNAME.so.VERSION, whose symbols have that as their version.
# It gets no link without a version, since that name could mean another ABI.
function(heddle_replacement target)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "NAME;VERSION;EXPORTS" "")
    set(soname lib${arg_NAME}.so.${arg_VERSION})
    set(script ${CMAKE_CURRENT_BINARY_DIR}/${target}.map)
    file(CONFIGURE OUTPUT ${script} CONTENT "${soname} { global: ${arg_EXPORTS}; local: *; };\n")
    target_link_options(${target} PRIVATE LINKER:--version-script,${script} LINKER:-Bsymbolic)
    set_target_properties(${target} PROPERTIES
        OUTPUT_NAME ${arg_NAME} SUFFIX .so.${arg_VERSION} LIBRARY_OUTPUT_DIRECTORY ${HEDDLE_LIB_DIR}
        BUILD_RPATH_USE_ORIGIN ON)
    heddle_guest_library(${target})
endfunction()
