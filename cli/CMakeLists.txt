find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

heddle_component(heddle_cli_headers)

add_library(heddle_audit MODULE audit/audit.cpp)
target_link_libraries(heddle_audit PRIVATE heddle_cli_headers heddle_shim_protocol)
# With the C driver, any use of the C++ runtime fails to link.
set_target_properties(heddle_audit PROPERTIES
    OUTPUT_NAME heddle-audit LIBRARY_OUTPUT_DIRECTORY ${HEDDLE_LIBEXEC_DIR} LINKER_LANGUAGE C)
target_compile_options(heddle_audit PRIVATE -fno-exceptions)
target_link_options(heddle_audit PRIVATE LINKER:--no-undefined LINKER:--as-needed)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS self_test/kernels.ptx)
file(READ self_test/kernels.ptx kernels)
file(CONFIGURE OUTPUT kernels.ptx.inc CONTENT "R\"ptx(@kernels@)ptx\"\n" @ONLY)

add_executable(heddle main.cpp cache.cpp child.cpp compile.cpp info.cpp precompile.cpp run.cpp system.cpp target.cpp
    check/calls.cpp check/check.cpp check/findings.cpp inputs/dynamic.cpp inputs/inputs.cpp inputs/libraries.cpp
    self_test/checks.cpp self_test/self_test.cpp self_test/session.cpp
    trace/chrome.cpp trace/record.cpp trace/summary.cpp trace/timeline.cpp)
target_include_directories(heddle PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(heddle PRIVATE HEDDLE_LLVM_VERSION="${LLVM_PACKAGE_VERSION}")
target_link_libraries(heddle PRIVATE
    heddle_cli_headers cuda cuda_headers heddle_device heddle_ptx heddle_support CLI11::CLI11
    nlohmann_json::nlohmann_json)
add_dependencies(heddle heddle_audit heddle-compiler heddle_nvtx_injection
    cudart11 cudart12 cudart13 cusparse nvidia-ml nvToolsExt nvtx3interop
    nvrtc12 nvrtc13 nvJitLink12 nvJitLink13)
# An RPATH, unlike a RUNPATH, beats a libcuda on LD_LIBRARY_PATH. The C++ runtime is static because ROCm may
# need a newer one than the system's, and so that `heddle run` starts sooner.
set_target_properties(heddle PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${HEDDLE_BIN_DIR} BUILD_RPATH_USE_ORIGIN ON)
target_link_options(heddle PRIVATE LINKER:--disable-new-dtags -static-libstdc++ -static-libgcc)
