set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated/libnvml)
heddle_generate(${generated} SCRIPT generator/nvml_exports.py HEADER ${HEDDLE_NVML_INCLUDE}/nvml.h
    OPTIONS -DNVML_NO_UNVERSIONED_FUNC_DEFS OUTPUTS bodies.h exports.cpp DEPENDS implemented.txt)

heddle_component(heddle_nvml_headers USES heddle_support)
target_include_directories(heddle_nvml_headers SYSTEM INTERFACE ${HEDDLE_NVML_INCLUDE})
target_compile_definitions(heddle_nvml_headers INTERFACE NVML_NO_UNVERSIONED_FUNC_DEFS)

add_executable(heddle-survey survey.cpp)
target_link_libraries(heddle-survey PRIVATE heddle_nvml_headers heddle_device)
# ROCm may need a newer C++ runtime than the system's.
target_link_options(heddle-survey PRIVATE -static-libstdc++ -static-libgcc)
set_target_properties(heddle-survey PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${HEDDLE_LIBEXEC_DIR})

add_library(nvidia-ml SHARED api.cpp devices.cpp entry.cpp ${generated}/exports.cpp)
target_include_directories(nvidia-ml PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_link_libraries(nvidia-ml PRIVATE heddle_nvml_headers heddle_interop cuda)
# Like the driver's, its symbols have no version.
target_link_options(nvidia-ml PRIVATE LINKER:--version-script,${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:-Bsymbolic)
set_target_properties(nvidia-ml PROPERTIES
    SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${HEDDLE_LIB_DIR} BUILD_RPATH_USE_ORIGIN ON)
set_source_files_properties(${generated}/exports.cpp PROPERTIES COMPILE_OPTIONS -Og)
heddle_guest_library(nvidia-ml)
add_dependencies(nvidia-ml heddle-survey)
