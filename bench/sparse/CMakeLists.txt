find_package(Eigen3 3.4 REQUIRED NO_MODULE)
# GCC comes with OpenMP. Clang, which builds for the sanitizers, may not.
find_package(OpenMP COMPONENTS CXX)
if(NOT OpenMP_CXX_FOUND)
    return()
endif()

heddle_component(heddle_bench_sparse_headers)
add_executable(bench_sparse EXCLUDE_FROM_ALL eigen.cpp heddle.cpp main.cpp mkl.cpp)
target_link_libraries(bench_sparse PRIVATE
    heddle_bench_sparse_headers cusparse cuda Eigen3::Eigen OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})
set_source_files_properties(eigen.cpp PROPERTIES COMPILE_OPTIONS "-O3;-march=native;-DNDEBUG;-w")
