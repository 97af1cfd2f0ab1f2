# Every version is written against the newest driver API, so that header comes first on the include path.
set(driver_header ${CMAKE_CURRENT_BINARY_DIR}/driver)
file(MAKE_DIRECTORY ${driver_header})
file(CREATE_LINK ${HEDDLE_CUDA_INCLUDE}/cuda.h ${driver_header}/cuda.h SYMBOLIC)

heddle_component(heddle_runtime_headers USES heddle_support)
target_include_directories(heddle_runtime_headers SYSTEM INTERFACE
    ${driver_header} ${PROJECT_SOURCE_DIR}/support/generator/standins)
target_compile_definitions(heddle_runtime_headers INTERFACE CUDA_ENABLE_DEPRECATED)

# heddle_runtime(MAJOR SOVERSION INCLUDE [SOURCE...]): the layer for one version, on that version's own headers.
function(heddle_runtime major soversion include)
    set(generated ${CMAKE_CURRENT_BINARY_DIR}/${major}/libcudart)
    heddle_generate(${generated} SCRIPT generator/runtime_exports.py HEADER generator/runtime_api.h
        INCLUDE ${driver_header} ${include}
        OUTPUTS bodies.h exports.cpp forwards.cpp DEPENDS calls.txt)
    add_custom_target(heddle_runtime${major}_generated DEPENDS ${generated}/bodies.h)

    add_library(heddle_runtime${major}_headers INTERFACE)
    target_include_directories(heddle_runtime${major}_headers SYSTEM INTERFACE
        ${driver_header} ${include} ${CMAKE_CURRENT_BINARY_DIR}/${major})
    target_link_libraries(heddle_runtime${major}_headers INTERFACE heddle_runtime_headers)
    add_dependencies(heddle_runtime${major}_headers heddle_runtime${major}_generated)

    add_library(cudart${major} SHARED ${generated}/exports.cpp
        layer/attributes.cpp layer/external.cpp layer/properties.cpp layer/textures.cpp ${ARGN})
    target_link_libraries(cudart${major} PRIVATE
        heddle_runtime${major}_headers $<LINK_ONLY:heddle_runtime_core> $<LINK_ONLY:cuda>)
    heddle_replacement(cudart${major} NAME cudart VERSION ${soversion} EXPORTS "cuda*; __cuda*")
endfunction()

heddle_runtime(13 13 ${HEDDLE_CUDA_INCLUDE})
heddle_runtime(12 12 ${HEDDLE_CUDA_12_INCLUDE})
heddle_runtime(11 11.0 "${HEDDLE_CUDA_11_INCLUDE}" layer/references.cpp)
# Where `heddle run` looks for libcudart.so.11.8.89, once it has dropped the minor versions.
file(MAKE_DIRECTORY ${HEDDLE_LIB_DIR})
file(CREATE_LINK libcudart.so.11.0 ${HEDDLE_LIB_DIR}/libcudart.so.11 SYMBOLIC)

add_library(heddle_runtime_core STATIC
    core/box.cpp core/devices.cpp core/entry.cpp core/formats.cpp core/registry.cpp
    api/array.cpp api/copy.cpp api/device.cpp api/fill.cpp api/function.cpp api/graph.cpp api/launch.cpp
    api/memory.cpp api/older.cpp api/process.cpp api/registration.cpp api/stream.cpp
    ${CMAKE_CURRENT_BINARY_DIR}/13/libcudart/forwards.cpp)
target_link_libraries(heddle_runtime_core PRIVATE heddle_runtime13_headers)
target_precompile_headers(heddle_runtime_core PRIVATE ${HEDDLE_PRECOMPILED_HEADERS})
