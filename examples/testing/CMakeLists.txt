# An ordinary CUDA project with tests. It knows nothing of Heddle; docs/ci.md runs it with no GPU.
cmake_minimum_required(VERSION 3.25)
project(Histogram LANGUAGES CUDA)

add_library(histogram SHARED histogram.cu)

enable_testing()
add_executable(histogram_test histogram_test.cu)
target_link_libraries(histogram_test PRIVATE histogram)
add_test(NAME histogram COMMAND histogram_test)
