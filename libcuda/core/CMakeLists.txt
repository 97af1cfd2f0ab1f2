heddle_component(heddle_cuda_core
    SOURCES allocation.cpp context.cpp device.cpp driver.cpp error.cpp event.cpp kernel_code.cpp launch.cpp
            library.cpp module.cpp object.cpp program.cpp staging.cpp storage.cpp stream.cpp stream_set.cpp
            thread.cpp transfer.cpp variables.cpp
            backlog.cpp stopwatch.cpp channel.cpp launch_attributes.cpp marker.cpp pinned_word.cpp semaphore.cpp
            exit.cpp value_operations.cpp
            kernel_output.cpp message_ring.cpp services.cpp
            free_blocks.cpp horizon.cpp location.cpp pool.cpp pools.cpp release.cpp virtual_memory.cpp
            external_memory.cpp hints.cpp shared_event.cpp shared_memory.cpp shared_page.cpp
            array.cpp array_shape.cpp reference.cpp texel_format.cpp texture.cpp texture_objects.cpp
            memcheck/finding.cpp memcheck/inspector.cpp memcheck/ledger.cpp
            graph/capture.cpp graph/dot.cpp graph/executable.cpp graph/graph.cpp graph/heap.cpp graph/memory.cpp
            graph/operation.cpp graph/plan.cpp graph/schedule.cpp graph/snapshot.cpp graph/update.cpp
            graph/user_object.cpp
    USES heddle_device heddle_ptx heddle_support cuda_headers)
# With this, cuda.h declares every revision of each function under its own symbol.
target_compile_definitions(heddle_cuda_core PUBLIC __CUDA_API_VERSION_INTERNAL)
