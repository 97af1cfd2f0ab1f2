# shellcheck shell=bash
# Everything that Heddle depends on, by what it is needed for. Sourced from the project's root.

source scripts/lib/install.sh

product_packages=(
    'g++=c++' cmake=cmake ninja-build=ninja pkg-config=pkg-config ccache=ccache
    python3=python3 python3-venv=python/ensurepip ca-certificates=python/ssl
    llvm-22-dev=llvm/include/llvm/IR/Module.h clang-22=llvm/bin/clang++
    lld-22=llvm/bin/ld.lld liblld-22-dev=llvm/include/lld/Common/Driver.h
    'libcli11-dev=<CLI/CLI.hpp>' 'libfmt-dev=<fmt/core.h>' 'liblz4-dev=<lz4.h>' 'libxxhash-dev=<xxhash.h>'
    'libzstd-dev=<zstd.h>' 'zlib1g-dev=<zlib.h>' 'libeigen3-dev=<eigen3/Eigen/Core>'
    'nlohmann-json3-dev=<nlohmann/json.hpp>'
)
test_packages=(
    'libgtest-dev=<gtest/gtest.h>' 'libgmock-dev=<gmock/gmock.h>' libnuma1=libnuma.so.1
    'libamdhip64-dev=<hip/hip_version.h>' 'librocsparse-dev=<rocsparse/rocsparse-version.h>'
    libhipsparse0=libhipsparse.so.0
    'ocl-icd-opencl-dev=<CL/cl.h>'
    dpkg-dev=dpkg-shlibdeps file=file make=make groff-base=groff bubblewrap=bwrap git=git
)
lint_packages=(
    clang-format-22=clang-format-22 clang-tidy-22=clang-tidy-22 libomp-22-dev=llvm/lib/clang/22/include/omp.h
    shellcheck=shellcheck
)

# need_nvcc VERSION [SPEC...]: the compiler and the runtime, to use with the system's g++.
need_nvcc() {
    need_conda "cuda-$1" {cuda-version,cuda-nvcc-tools,cuda-nvcc-dev_linux-64,cuda-cudart-dev,cuda-driver-dev}="$1" \
        "${@:2}"
}

# set_up_product [PACKAGE=PROBE...]
set_up_product() {
    [[ $(uname -sm) == "Linux x86_64" ]] || fail "Heddle needs Linux on x86-64."
    need_system "${product_packages[@]}" "$@"
    if [[ -e .deps/cuda-13.0 ]] || ! cmake -P cmake/CudaToolkit.cmake 2>/dev/null; then
        need_nvcc 13.0 libcusparse-dev cuda-nvtx-dev
    fi
    need_nvcc 12.9
    need_python cuda-11.8 nvidia-cuda-{runtime,nvcc}-cu11==11.8.89
    need_python nvml nvidia-nvml-dev==13.0.87
}

# set_up_tests [PACKAGE=PROBE...]
set_up_tests() {
    set_up_product "${test_packages[@]}" "$@"
    need_conda rocm hip-runtime-amd=6.3.3
    need_python nvtx nvidia-nvtx-cu12==12.8.90 nvtx==0.2.13
    need_python pytest pytest==8.4.2 nvidia-ml-py==13.580.126
}

# need_client NAME SPEC...: conda offers some builds only where it sees a driver, which here will be Heddle.
need_client() {
    CONDA_OVERRIDE_CUDA=13.0 need_conda "$@"
}

# Other people's programs, for tests/clients. Numba's folder has CUDA 12's compilers, and CuPy's has 13's.
# Some of Numba's tests fail in NVIDIA's compiler after 12.4; see docs/compatibility.md.
set_up_clients() {
    need_client numba python=3.11 numba=0.68 cffi cuda-version=12.4 cuda-nvcc-impl cuda-nvrtc libnvjitlink
    need_client cupy python=3.11 cupy-core=14.0.1 scipy=1.16 cuda-core=0.6 cuda-bindings=13.2 \
        cuda-version=13.0 cuda-nvrtc cuda-cudart-dev libnvjitlink=13.2
}

set_up_fuzzers() {
    need_system libclang-rt-22-dev=llvm/lib/clang/22/lib/linux/libclang_rt.fuzzer-x86_64.a
    build fuzzers
}

set_up_slow_clients() {
    need_system hashcat=hashcat
    need_client llama 'llama.cpp ==7700 cuda130*' cuda-version=13.0
}

set_up_sanitizers() {
    set_up_tests libclang-rt-22-dev=llvm/lib/clang/22/lib/linux/libclang_rt.tsan-x86_64.a
}

set_up_linters() {
    set_up_tests "${lint_packages[@]}"
    need_python linters ruff==0.17.8 mypy==2.5.0 "$rattler"
}

# The benchmarks' peers need different versions of hwloc, so they cannot share a folder.
set_up_peers() {
    need_conda pocl pocl=7.1 ocl-icd
    need_conda intel-opencl intel-opencl-rt=2026.2 ocl-icd
}

# What Clang needs, beside HIP's headers, to compile kernels natively for AMD's GPUs.
set_up_amd_peer() {
    need_conda rocm-device-libs rocm-device-libs=6.4.3
}

# build_tests TARGET...: builds in a folder that has the tests.
build_tests() {
    configure ON
    build "$@"
}

# Builds the command and its libraries alone, and leaves a build folder that has tests as it is.
build_product() {
    [[ -f build/build.ninja ]] || configure OFF
    build heddle
}

# configure ON|OFF: whether the tests, the simulator and the benchmarks are included.
configure() {
    [[ -f build/build.ninja && $(cached HEDDLE_TESTS) == "$1" ]] ||
        cmake --preset default --log-level=WARNING "-DHEDDLE_TESTS=$1" >/dev/null
}

build() {
    say "Building in build/"
    cmake --build build --target "$@" >&2
}

# cached VARIABLE: its value in the build folder.
cached() {
    sed -n "s/^$1:[A-Z]*=//p" build/CMakeCache.txt
}
