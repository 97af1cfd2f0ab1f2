add_subdirectory(abi)

# The part that runs in the user's process. It cannot see LLVM.
heddle_component(heddle_ptx
    SOURCES
        compile.cpp error.cpp layout.cpp linker.cpp module.cpp
        cache/disk_cache.cpp cache/entries.cpp
        container/binary.cpp container/elf.cpp container/fatbin.cpp container/image.cpp container/object.cpp
        isa/decoder.cpp isa/forms.cpp isa/pattern.cpp
        syntax/body.cpp syntax/constant.cpp syntax/declaration.cpp syntax/initializer.cpp syntax/lexer.cpp
        syntax/linkage.cpp syntax/opaque.cpp syntax/outline.cpp syntax/source_line.cpp syntax/special.cpp syntax/type.cpp syntax/units.cpp
        worker/client.cpp worker/protocol.cpp
    USES heddle_ptx_abi heddle_support PkgConfig::lz4 PkgConfig::xxhash PkgConfig::zstd)
file(MAKE_DIRECTORY ${HEDDLE_LIBEXEC_DIR})

# The worker process, which holds everything that needs LLVM.
add_subdirectory(library)
add_executable(heddle-compiler
    amdgpu/addresses.cpp amdgpu/arithmetic.cpp amdgpu/backend.cpp amdgpu/barriers.cpp amdgpu/builtins.cpp
    amdgpu/carry.cpp amdgpu/convergence.cpp amdgpu/fair_form.cpp amdgpu/halves.cpp amdgpu/origins.cpp
    amdgpu/regions.cpp amdgpu/shuffles.cpp amdgpu/subnormals.cpp amdgpu/uniformity.cpp
    cpu/address.cpp cpu/atomics.cpp cpu/backend.cpp cpu/calls.cpp cpu/checks.cpp cpu/cohorts.cpp cpu/geometry.cpp
    cpu/lanes.cpp cpu/meetings.cpp cpu/memory.cpp cpu/native.cpp cpu/operations.cpp cpu/parameters.cpp
    cpu/pattern.cpp cpu/pointers.cpp cpu/record.cpp cpu/regions.cpp cpu/scalar.cpp cpu/separate.cpp cpu/suspend.cpp
    cpu/variables.cpp cpu/warp_form.cpp cpu/warp_loop.cpp cpu/widen.cpp cpu/window.cpp
    ir/builtins.cpp ir/checks.cpp ir/library.cpp ir/warp_function.cpp
    lower/async.cpp lower/fragment.cpp lower/matrix.cpp lower/mma.cpp
    lower/atomic.cpp lower/bits.cpp lower/collective.cpp lower/compare.cpp lower/control.cpp lower/convert.cpp
    lower/emitter.cpp lower/float.cpp lower/frame.cpp lower/integer.cpp lower/kernel.cpp lower/memory.cpp
    lower/program.cpp lower/real.cpp lower/special.cpp lower/system_calls.cpp lower/video.cpp
    lower/image.cpp lower/surface.cpp lower/texture.cpp
    passes/cut.cpp passes/divergence.cpp passes/flatten.cpp passes/locals.cpp passes/pipeline.cpp
    passes/polling.cpp passes/recursion.cpp passes/schedule.cpp passes/stack.cpp passes/waits.cpp
    worker/main.cpp worker/object.cpp)
target_link_libraries(heddle-compiler PRIVATE heddle_ptx llvm lldELF lldCommon)
target_link_options(heddle-compiler PRIVATE LINKER:--build-id)
set_target_properties(heddle-compiler PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${HEDDLE_LIBEXEC_DIR})
# Its time is spent in LLVM, and most of its build time in LLVM's headers.
target_compile_options(heddle-compiler PRIVATE -O1)

set(bitcode ${CMAKE_CURRENT_BINARY_DIR}/library/library.bc)
set_source_files_properties(ir/library.cpp PROPERTIES
    OBJECT_DEPENDS ${bitcode} COMPILE_DEFINITIONS HEDDLE_LIBRARY_BITCODE="${bitcode}")
add_dependencies(heddle-compiler heddle_library)
