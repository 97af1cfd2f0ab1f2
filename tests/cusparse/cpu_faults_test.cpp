// Wild pointers on the CPU device. On a GPU they would end the process, as they do in a kernel.

#include "tests/cusparse/fixture.h"

namespace heddle::test {
namespace {

using CpuFaults = Sparse;

TEST_F(CpuFaults, WildPointersEndTheContextAndNotTheProcess) {
    HEDDLES_OWN("the CPU device");
    for (int size : {10, 400}) { // on one worker, and on several
        CUcontext context = nullptr;
        ok(cuCtxCreate(&context, nullptr, 0, 0));
        SparseOnDevice a(CUDA_R_32F, sparse(CUDA_R_32F, size, size), {});
        DenseOnDevice x(CUDA_R_32F, Matrix(size, 1));
        ok(cusparseSpMatSetValues(a.matrix, reinterpret_cast<void*>(64)));
        Array one = scalar(CUDA_R_32F, 1);
        ran(cusparseSpMV(handle, plain, one, a.matrix, x.vector, one, x.vector, CUDA_R_32F,
                         CUSPARSE_SPMV_ALG_DEFAULT, nullptr));
        EXPECT_EQ(cuCtxSynchronize(), CUDA_ERROR_ILLEGAL_ADDRESS);
        ok(cuCtxDestroy(context));
    }
}

} // namespace
} // namespace heddle::test
