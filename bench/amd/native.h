// What it takes to compile a CUDA kernel as HIP.
#pragma once

#include <hip/hip_runtime.h>

// The renaming that a port does.
#define __shfl_sync(members, ...) __shfl(__VA_ARGS__)
#define __shfl_up_sync(members, ...) __shfl_up(__VA_ARGS__)
#define __shfl_down_sync(members, ...) __shfl_down(__VA_ARGS__)
#define __shfl_xor_sync(members, ...) __shfl_xor(__VA_ARGS__)

// Debian's headers are of HIP 5.2, whose barrier calls a function that later device libraries lack.
#define __syncthreads()                                                                                      \
    (__builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup"), __builtin_amdgcn_s_barrier(),                    \
     __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup"))
