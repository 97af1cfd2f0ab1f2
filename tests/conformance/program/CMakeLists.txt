# `heddle-conformance`, which is installed, and runs the driver's conformance tests on any libcuda.

add_custom_command(OUTPUT absent.c DEPENDS absent.py cuda VERBATIM
    COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/absent.py $<TARGET_FILE:cuda> absent.c)
add_library(heddle-absent SHARED absent.c)
set_target_properties(heddle-absent PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${HEDDLE_LIBEXEC_DIR})

# The objects of every test program in the folder above, linked once more, and with no path to our libcuda.
add_executable(heddle-conformance-tests)
get_directory_property(programs DIRECTORY .. BUILDSYSTEM_TARGETS)
list(FILTER programs INCLUDE REGEX "_test$")
foreach(program IN LISTS programs)
    target_sources(heddle-conformance-tests PRIVATE $<TARGET_OBJECTS:${program}>)
endforeach()
target_link_libraries(heddle-conformance-tests PRIVATE conformance_fixture cuda heddle-absent)
target_link_options(heddle-conformance-tests PRIVATE LINKER:--no-as-needed LINKER:--strip-all)
set_target_properties(heddle-conformance-tests PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${HEDDLE_LIBEXEC_DIR} LINKER_LANGUAGE CXX BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN)

find_package(CLI11 REQUIRED)
heddle_component(conformance_program USES heddle_support)
add_executable(heddle-conformance junit.cpp main.cpp suite.cpp)
target_link_libraries(heddle-conformance PRIVATE conformance_program CLI11::CLI11)
target_compile_options(heddle-conformance PRIVATE -O0) # it only waits for the tests
target_link_options(heddle-conformance PRIVATE LINKER:--strip-all)
set_target_properties(heddle-conformance PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${HEDDLE_BIN_DIR})
add_dependencies(heddle-conformance heddle-conformance-tests)
