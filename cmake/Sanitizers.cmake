# Builds with sanitizers, which only scripts/sanitize needs. They use Clang, for its newer run-time libraries.

set(HEDDLE_SANITIZE "" CACHE STRING "A list for -fsanitize, such as address,undefined or thread")
if(NOT HEDDLE_SANITIZE)
    return()
endif()

add_compile_options(-fsanitize=${HEDDLE_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
set(sanitizer_exceptions ${PROJECT_SOURCE_DIR}/tests/sanitizers/exceptions.txt)
add_compile_options(-fsanitize-ignorelist=${sanitizer_exceptions})
add_link_options(-fsanitize=${HEDDLE_SANITIZE} -fuse-ld=lld)
add_compile_definitions(_GLIBCXX_ASSERTIONS)

# Reading these again for each file would be most of such a build.
set(HEDDLE_PRECOMPILED_HEADERS <algorithm> <atomic> <chrono> <condition_variable> <filesystem> <functional> <map>
    <memory> <mutex> <optional> <shared_mutex> <string> <thread> <unordered_map> <unordered_set> <variant> <vector>)
# ccache takes a precompiled header only if it holds no time, and only with these allowances.
add_compile_options("SHELL:-Xclang -fno-pch-timestamp")
if(CCACHE)
    list(INSERT CMAKE_CXX_COMPILER_LAUNCHER 1 CCACHE_SLOPPINESS=pch_defines,time_macros
                                              CCACHE_EXTRAFILES=${sanitizer_exceptions})
endif()
