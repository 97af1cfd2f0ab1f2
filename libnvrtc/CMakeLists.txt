# The audit library shares this header, and nothing else.
heddle_component(heddle_shim_protocol HEADERS protocol.h)

heddle_component(heddle_shim SOURCES original.cpp USES heddle_support)
add_library(heddle_link_job STATIC link_job.cpp)
target_link_libraries(heddle_link_job PUBLIC heddle_shim heddle_ptx)

# nvJitLink's header calls each of these by a name that ends in the toolkit's version.
set(versioned Create Destroy AddData AddFile Complete)
foreach(result IN ITEMS LinkedCubin LinkedPtx LinkedLTOIR ErrorLog InfoLog)
    list(APPEND versioned Get${result} Get${result}Size)
endforeach()

foreach(major IN ITEMS 12 13)
    add_library(nvrtc${major} SHARED nvrtc.cpp)
    target_link_libraries(nvrtc${major} PRIVATE heddle_shim)
    target_compile_definitions(nvrtc${major} PRIVATE HEDDLE_CUDA_MAJOR=${major})
    heddle_replacement(nvrtc${major} NAME nvrtc VERSION ${major} EXPORTS "nvrtc*; __nvrtc*")

    add_library(nvJitLink${major} SHARED nvjitlink.cpp)
    target_link_libraries(nvJitLink${major} PRIVATE heddle_link_job)
    target_compile_definitions(nvJitLink${major} PRIVATE HEDDLE_CUDA_MAJOR=${major})
    heddle_replacement(nvJitLink${major} NAME nvJitLink VERSION ${major} EXPORTS "nvJitLink*; __nvJitLink*")
    foreach(name IN LISTS versioned)
        foreach(minor RANGE 9)
            target_link_options(nvJitLink${major} PRIVATE
                LINKER:--defsym=__nvJitLink${name}_${major}_${minor}=nvJitLink${name})
        endforeach()
    endforeach()
endforeach()
