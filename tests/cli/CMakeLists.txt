add_library(decoy SHARED fixtures/decoy.cpp)
set_target_properties(decoy PROPERTIES OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY decoy)
add_executable(linked_to_decoy fixtures/linked_to_decoy.cpp)
target_link_libraries(linked_to_decoy PRIVATE decoy cuda_headers)
target_link_options(linked_to_decoy PRIVATE LINKER:--disable-new-dtags)
add_library(hide_rocm MODULE fixtures/hide_rocm.cpp)
add_library(thread_storage MODULE fixtures/thread_storage.cpp)

heddle_cuda_program(cubin_only ../programs/vector_add.cu
    OPTIONS -gencode=arch=compute_80,code=sm_80 -gencode=arch=compute_90,code=sm_90)
heddle_cuda_program(two_kernels fixtures/two_kernels.cu OPTIONS -gencode=arch=compute_90a,code=compute_90a)

# A library with two device links, and a program that finds it through its RUNPATH.
foreach(part IN ITEMS firstPart secondPart)
    set(source ${CMAKE_CURRENT_SOURCE_DIR}/fixtures/linked_part.cu)
    add_custom_command(OUTPUT ${part}.o ${part}.link.o DEPENDS ${source} VERBATIM
        COMMAND ${HEDDLE_NVCC} -Xcompiler -fPIC -dc -DPART=${part} ${source} -o ${part}.o
        COMMAND ${HEDDLE_NVCC} -Xcompiler -fPIC -dlink ${part}.o -o ${part}.link.o)
endforeach()
add_library(parts SHARED firstPart.o firstPart.link.o secondPart.o secondPart.link.o)
target_link_libraries(parts PRIVATE cudart13)
set_target_properties(parts PROPERTIES LINKER_LANGUAGE CXX)
add_executable(uses_parts fixtures/uses_parts.cpp)
target_link_libraries(uses_parts PRIVATE parts)
target_link_options(uses_parts PRIVATE LINKER:--enable-new-dtags)
set_target_properties(uses_parts PROPERTIES BUILD_RPATH_USE_ORIGIN ON)

add_library(importer MODULE fixtures/importer.cpp)
target_link_libraries(importer PRIVATE cuda cudart13 cusparse)
add_library(absent_library SHARED fixtures/decoy.cpp)
set_target_properties(absent_library PROPERTIES OUTPUT_NAME cublas SOVERSION 99 LIBRARY_OUTPUT_DIRECTORY absent)
add_executable(uses_absent_library fixtures/linked_to_decoy.cpp)
target_link_libraries(uses_absent_library PRIVATE absent_library cuda_headers)
set_target_properties(uses_absent_library PROPERTIES SKIP_BUILD_RPATH ON)

foreach(name IN ITEMS bad_input cache check compile info run setup)
    heddle_test(cli.${name} COMMAND Python3::Interpreter -B -m unittest test_${name}
        ENVIRONMENT PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR} HEDDLE_BUILD_DIR=${PROJECT_BINARY_DIR}
                    HEDDLE_ROCM=${HEDDLE_ROCM} HEDDLE_NVCC=${HEDDLE_NVCC} HEDDLE_NVCC_12=${HEDDLE_NVCC_12})
endforeach()
heddle_device_test(cli.self_test COMMAND $<TARGET_FILE:heddle> info --self-test)
