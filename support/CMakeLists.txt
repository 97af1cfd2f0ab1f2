heddle_component(heddle_support
    SOURCES device_names.cpp file.cpp installation.cpp loader_cache.cpp log.cpp parallel.cpp process.cpp progress.cpp
            rocm.cpp settings.cpp shared_file.cpp text.cpp
            calls/print.cpp calls/tag.cpp calls/watch.cpp trace/event.cpp trace/trace.cpp
    USES fmt::fmt-header-only Threads::Threads ${CMAKE_DL_LIBS})
target_compile_definitions(heddle_support PUBLIC HEDDLE_VERSION="${PROJECT_VERSION}")
