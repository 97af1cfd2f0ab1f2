// Handles, descriptors, the logger, bad input, streams and graphs.

#include "tests/cusparse/fixture.h"

#include <dlfcn.h>

#include <future>
#include <thread>

namespace heddle::test {
namespace {

constexpr auto invalid = CUSPARSE_STATUS_INVALID_VALUE, unsupported = CUSPARSE_STATUS_NOT_SUPPORTED;
constexpr Type real = CUDA_R_64F;
constexpr auto narrow = CUSPARSE_INDEX_32I, wide = CUSPARSE_INDEX_64I;
constexpr auto one = CUSPARSE_INDEX_BASE_ONE;

/// Everything that a getter can say.
struct Fields {
    int64_t rows = 0, columns = 0, count = 0, extra = 0;
    const void *offsets = nullptr, *indices = nullptr, *values = nullptr;
    cusparseIndexType_t offsetType = wide, indexType = wide;
    cusparseIndexBase_t base = one;
    Type type = real;

    bool operator==(const Fields&) const = default;
};

/// Lets one argument list serve a getter and its const twin.
struct Out {
    operator void**() const { return const_cast<void**>(pointer); }
    operator const void**() const { return pointer; }

    const void** pointer;
};

class Interface : public Sparse {
protected:
    /// y = A x, ready to be called.
    struct Product {
        cusparseStatus_t operator()(double alpha = 1, double beta = 0) const {
            return cusparseSpMV(handle, plain, &alpha, onA.matrix, onX.vector, &beta, onY.vector, real,
                                CUSPARSE_SPMV_ALG_DEFAULT, nullptr);
        }

        cusparseFormat_t format = csr;
        Matrix a = dominant(real, 12), x = dense(real, 12, 1), y = dense(real, 12, 1);
        SparseOnDevice onA{real, a, {format}};
        DenseOnDevice onX{real, x}, onY{real, y};
    };

    static std::shared_ptr<CUstream_st> useNewStream() {
        CUstream stream = nullptr;
        ok(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
        ok(cusparseSetStream(handle, stream));
        return {stream, cuStreamDestroy};
    }

    /// Runs the body in a context of its own, which it may break.
    static void inNewContext(const std::function<void()>& body) {
        CUcontext context = nullptr;
        ok(cuCtxCreate(&context, nullptr, 0, 0));
        body();
        ok(cuCtxDestroy(context));
    }
};

TEST_F(Interface, VersionsAndNames) {
    int value = 0;
    ok(cusparseGetVersion(handle, &value));
    EXPECT_EQ(value, CUSPARSE_VERSION);
    ok(cusparseGetProperty(MINOR_VERSION, &value));
    EXPECT_EQ(value, CUSPARSE_VER_MINOR);
    EXPECT_STREQ(cusparseGetErrorName(CUSPARSE_STATUS_ZERO_PIVOT), "CUSPARSE_STATUS_ZERO_PIVOT");
    EXPECT_STREQ(cusparseGetErrorString(unsupported), "operation not supported");
    EXPECT_STREQ(cusparseGetErrorString(std::bit_cast<cusparseStatus_t>(12)), "unrecognized error code");
    EXPECT_NE(dlvsym(RTLD_DEFAULT, "cusparseHpruneCsr2csr", "libcusparse.so.12"), nullptr);
}

TEST_F(Interface, DescriptionsOfTheOlderApi) {
    cusparseMatDescr_t description = nullptr;
    ok(cusparseCreateMatDescr(&description));
    auto fields = [&] {
        return std::array<int, 4>{cusparseGetMatType(description), cusparseGetMatFillMode(description),
                                  cusparseGetMatDiagType(description), cusparseGetMatIndexBase(description)};
    };
    EXPECT_EQ(fields(), (std::array{0, 0, 0, 0}));
    ok(cusparseSetMatType(description, CUSPARSE_MATRIX_TYPE_HERMITIAN));
    ok(cusparseSetMatFillMode(description, CUSPARSE_FILL_MODE_UPPER));
    EXPECT_EQ(fields(), (std::array{2, 1, 0, 0}));
    ok(cusparseSetMatDiagType(description, CUSPARSE_DIAG_TYPE_UNIT));
    ok(cusparseSetMatIndexBase(description, one));
    EXPECT_EQ(fields(), (std::array{2, 1, 1, 1}));
    ok(cusparseDestroyMatDescr(description));
}

TEST_F(Interface, GenericDescriptorsGiveBackWhatTheyWereGiven) {
    std::array<char, 4> memory{};
    const void* const offsets = memory.data();
    const void* const indices = &memory[1];
    const void* const values = &memory[2];
    Fields f;
#define BOTH(name, descriptor, expected, ...)                                                                \
    ok(cusparseConst##name(descriptor, __VA_ARGS__));                                                        \
    EXPECT_EQ(std::exchange(f, {}), expected);                                                               \
    ok(cusparse##name(const_cast<std::remove_cvref_t<decltype(*(descriptor))>*>(descriptor), __VA_ARGS__));  \
    EXPECT_EQ(std::exchange(f, {}), expected)
#define SIZES &f.rows, &f.columns, &f.count
#define POINTERS                                                                                             \
    Out{&f.offsets}, Out{&f.indices}, Out {                                                                  \
        &f.values                                                                                            \
    }
    const Fields onlyValues{.values = values};

    cusparseConstSpMatDescr_t matrix = nullptr;
    auto expectAndDestroy = [&](cusparseFormat_t format, std::array<int64_t, 3> expected) {
        // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization)
        cusparseFormat_t found{};
        std::array<int64_t, 3> size{};
        int batches = 0;
        ok(cusparseSpMatGetFormat(matrix, &found));
        ok(cusparseSpMatGetSize(matrix, size.data(), &size[1], &size[2]));
        ok(cusparseSpMatGetStridedBatch(matrix, &batches));
        EXPECT_EQ(std::tuple(found, size, batches), std::tuple(format, expected, 1));
        f.base = CUSPARSE_INDEX_BASE_ZERO;
        ok(cusparseSpMatGetIndexBase(matrix, &f.base));
        BOTH(SpMatGetValues, matrix, onlyValues, Out{&f.values});
        ok(cusparseDestroySpMat(matrix));
    };
    const Fields expected{6, 8, 5, 0, offsets, indices, values, narrow, narrow, one, CUDA_C_32F};
    ok(cusparseCreateConstCsr(&matrix, 6, 8, 5, offsets, indices, values, narrow, narrow, one, CUDA_C_32F));
    BOTH(CsrGet, matrix, expected, SIZES, POINTERS, &f.offsetType, &f.indexType, &f.base, &f.type);
    refused(cusparseConstCooGet(matrix, SIZES, POINTERS, &f.indexType, &f.base, &f.type), invalid,
            "another format");
    auto fill = CUSPARSE_FILL_MODE_UPPER;
    ok(cusparseSpMatGetAttribute(matrix, CUSPARSE_SPMAT_FILL_MODE, &fill, sizeof fill));
    EXPECT_EQ(fill, CUSPARSE_FILL_MODE_LOWER);
    expectAndDestroy(csr, {6, 8, 5});
    ok(cusparseCreateConstCsc(&matrix, 6, 8, 5, offsets, indices, values, narrow, narrow, one, CUDA_C_32F));
    BOTH(CscGet, matrix, expected, SIZES, POINTERS, &f.offsetType, &f.indexType, &f.base, &f.type);
    expectAndDestroy(csc, {6, 8, 5});
    ok(cusparseCreateConstCoo(&matrix, 6, 8, 5, offsets, indices, values, wide, one, real));
    BOTH(CooGet, matrix, (Fields{6, 8, 5, 0, offsets, indices, values}), SIZES, POINTERS, &f.indexType,
         &f.base, &f.type);
    expectAndDestroy(coo, {6, 8, 5});
    ok(cusparseCreateConstBlockedEll(&matrix, 6, 8, 2, 4, indices, values, wide, one, real));
    BOTH(BlockedEllGet, matrix, (Fields{6, 8, 2, 4, nullptr, indices, values}), SIZES, &f.extra,
         Out{&f.indices}, Out{&f.values}, &f.indexType, &f.base, &f.type);
    expectAndDestroy(blockedEll, {6, 8, 24});
    ok(cusparseCreateConstBsr(&matrix, 3, 4, 5, 2, 2, offsets, indices, values, wide, wide, one, real,
                              CUSPARSE_ORDER_ROW));
    expectAndDestroy(bsr, {6, 8, 20});
    ok(cusparseCreateConstSlicedEll(&matrix, 6, 8, 5, 12, 2, offsets, indices, values, wide, wide, one,
                                    real));
    expectAndDestroy(slicedEll, {6, 8, 5});

    cusparseConstSpVecDescr_t sparseVector = nullptr;
    ok(cusparseCreateConstSpVec(&sparseVector, 6, 5, indices, offsets, wide, one, real));
    ok(cusparseSpVecSetValues(const_cast<cusparseSpVecDescr_t>(sparseVector), &memory[2]));
    BOTH(SpVecGet, sparseVector, (Fields{6, 0, 5, 0, nullptr, indices, values}), &f.rows, &f.count,
         Out{&f.indices}, Out{&f.values}, &f.indexType, &f.base, &f.type);
    f.base = CUSPARSE_INDEX_BASE_ZERO;
    ok(cusparseSpVecGetIndexBase(sparseVector, &f.base));
    BOTH(SpVecGetValues, sparseVector, onlyValues, Out{&f.values});
    ok(cusparseDestroySpVec(sparseVector));

    cusparseConstDnVecDescr_t vector = nullptr;
    ok(cusparseCreateConstDnVec(&vector, 6, offsets, real));
    ok(cusparseDnVecSetValues(const_cast<cusparseDnVecDescr_t>(vector), &memory[2]));
    BOTH(DnVecGet, vector, (Fields{.rows = 6, .values = values}), &f.rows, Out{&f.values}, &f.type);
    BOTH(DnVecGetValues, vector, onlyValues, Out{&f.values});
    ok(cusparseDestroyDnVec(vector));

    cusparseConstDnMatDescr_t full = nullptr;
    // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization)
    cusparseOrder_t order{};
    int batches = 0;
    ok(cusparseCreateConstDnMat(&full, 6, 8, 9, offsets, real, CUSPARSE_ORDER_ROW));
    ok(cusparseDnMatSetValues(const_cast<cusparseDnMatDescr_t>(full), &memory[2]));
    ok(cusparseDnMatSetStridedBatch(const_cast<cusparseDnMatDescr_t>(full), 3, 60));
    BOTH(DnMatGet, full, (Fields{.rows = 6, .columns = 8, .count = 9, .values = values}), SIZES,
         Out{&f.values}, &f.type, &order);
    BOTH(DnMatGetValues, full, onlyValues, Out{&f.values});
    ok(cusparseDnMatGetStridedBatch(full, &batches, &f.extra));
    EXPECT_EQ(std::tuple(order, batches, f.extra), std::tuple(CUSPARSE_ORDER_ROW, 3, 60));
    ok(cusparseDestroyDnMat(full));
}

TEST_F(Interface, BadDescriptorsAreRefused) {
    cusparseSpMatDescr_t matrix = nullptr;
    auto create = [&](int64_t rows, int64_t count, cusparseIndexType_t indexType = narrow, Type type = real) {
        return cusparseCreateCsr(&matrix, rows, 2, count, nullptr, nullptr, nullptr, narrow, indexType, one,
                                 type);
    };
    refused(create(-1, 0), invalid, "rows is negative");
    refused(create(2, 5), invalid, "more entries");
    refused(create(INT32_MAX, 1), invalid, "32-bit");
    refused(create(2, 1, wide), unsupported, "same width");
    refused(create(2, 1, narrow, CUDA_R_8U), invalid, "valueType");
    refused(cusparseCreateBlockedEll(&matrix, 7, 8, 2, 4, nullptr, nullptr, narrow, one, real), invalid,
            "multiples");
    refused(cusparseCreateBsr(&matrix, INT64_MAX, 1, 0, 2, 2, nullptr, nullptr, nullptr, wide, wide, one,
                              real, CUSPARSE_ORDER_ROW),
            invalid, "overflow");
    EXPECT_EQ(matrix, nullptr);
    cusparseDnMatDescr_t full = nullptr;
    refused(cusparseCreateDnMat(&full, 3, 2, 2, nullptr, real, CUSPARSE_ORDER_COL), invalid,
            "leading dimension");
    refused(cusparseSetStream(nullptr, nullptr), invalid, "handle is null");
    refused(cusparseXcoo2csr(nullptr, nullptr, 0, 0, nullptr, one), CUSPARSE_STATUS_NOT_INITIALIZED,
            "handle is null");
    ok(cusparseDestroySpMat(nullptr));
    ok(cusparseDestroy(nullptr));
}

TEST_F(Interface, BadCallsAreRefusedAndLeaveTheirOutputsAlone) {
    Product p;
    Array unit = scalar(real, 1);
    auto spmv = [&](cusparseSpMatDescr_t a, cusparseDnVecDescr_t x, Type compute = real, Op op = plain,
                    cusparseSpMVAlg_t algorithm = CUSPARSE_SPMV_ALG_DEFAULT) {
        return cusparseSpMV(handle, op, unit, a, x, unit, p.onY.vector, compute, algorithm, nullptr);
    };
    refused(spmv(nullptr, p.onX.vector), invalid, "matA is null");
    refused(spmv(p.onA.matrix, DenseOnDevice(real, Matrix(11, 1)).vector), invalid, "sizes");
    refused(spmv(p.onA.matrix, DenseOnDevice(CUDA_R_32F, p.x).vector), unsupported, "types");
    refused(spmv(p.onA.matrix, p.onX.vector, CUDA_R_32F), unsupported, "types");
    refused(spmv(p.onA.matrix, p.onX.vector, real, std::bit_cast<Op>(3)), invalid, "opA");
    refused(spmv(p.onA.matrix, p.onX.vector, real, plain, CUSPARSE_SPMV_COO_ALG1), unsupported, "algorithm");
    refused(spmv(SparseOnDevice(real, p.a, {blockedEll, 0, false, 2, 2}).matrix, p.onX.vector), unsupported,
            "format");
    SparseOnDevice hollow(real, p.a, {});
    ok(cusparseSpMatSetValues(hollow.matrix, nullptr));
    refused(spmv(hollow.matrix, p.onX.vector), invalid, "null");
    refused(cusparseSpMM(handle, plain, plain, unit, p.onA.matrix, DenseOnDevice(real, {p.x, p.x}).matrix,
                         unit, p.onY.matrix, real, CUSPARSE_SPMM_ALG_DEFAULT, nullptr),
            invalid, "batches");

    cusparseSpSVDescr_t solver = nullptr;
    ok(cusparseSpSV_createDescr(&solver));
    auto spsv = [&](auto function, Op op, cusparseSpMatDescr_t a, auto... last) {
        return function(handle, op, unit, a, p.onX.vector, p.onY.vector, real, CUSPARSE_SPSV_ALG_DEFAULT,
                        solver, last...);
    };
    refused(spsv(cusparseSpSV_solve, plain, p.onA.matrix), invalid, "not been analysed");
    refused(cusparseSpSV_updateMatrix(handle, solver, p.onA.values, CUSPARSE_SPSV_UPDATE_GENERAL), invalid,
            "not been analysed");
    Encoding wild = encode(p.a, {});
    wild.indices.back() = 12;
    refused(
        spsv(cusparseSpSV_analysis, plain, SparseOnDevice(real, 12, 12, wild, {}).matrix, workspace(4096)),
        invalid, "out of range");
    ok(spsv(cusparseSpSV_analysis, plain, p.onA.matrix, workspace(4096)));
    refused(spsv(cusparseSpSV_solve, transposed, p.onA.matrix), invalid, "not the one that was analysed");
    ok(cusparseSpSV_destroyDescr(solver));

    csrilu02Info_t info = nullptr;
    ok(cusparseCreateCsrilu02Info(&info));
    auto factorise = [&] {
        return cusparseDcsrilu02(handle, 12, p.onA.count, p.onA.description, p.onA.values, p.onA.offsets,
                                 p.onA.indices, info, CUSPARSE_SOLVE_POLICY_NO_LEVEL, nullptr);
    };
    refused(factorise(), invalid, "not been analysed");
    ok(cusparseSetMatType(p.onA.description, CUSPARSE_MATRIX_TYPE_SYMMETRIC));
    refused(factorise(), CUSPARSE_STATUS_MATRIX_TYPE_NOT_SUPPORTED, "GENERAL");
    ok(cusparseDestroyCsrilu02Info(info));

    cusparseSpGEMMDescr_t plan = nullptr;
    ok(cusparseSpGEMM_createDescr(&plan));
    refused(cusparseSpGEMM_copy(handle, plain, plain, unit, p.onA.matrix, p.onA.matrix, unit, p.onA.matrix,
                                real, CUSPARSE_SPGEMM_DEFAULT, plan),
            invalid, "not been estimated");
    ok(cusparseSpGEMM_destroyDescr(plan));

    expectClose(p.onY.read(), p.y, real);
    p.onA.expect(encode(p.a, {}));
}

TEST_F(Interface, CustomOperatorsNameThemselves) {
    HEDDLES_OWN("what it lacks");
    testing::internal::CaptureStderr();
    refused(cusparseSpMMOp_createPlan(handle, nullptr, plain, plain, nullptr, nullptr, nullptr, real,
                                      CUSPARSE_SPMM_OP_ALG_DEFAULT, nullptr, 0, nullptr, 0, nullptr, 0,
                                      nullptr),
            unsupported, "not implemented");
    refused(cusparseSpMMOp(nullptr, nullptr), unsupported, "not implemented");
    refused(cusparseSpMMOp_destroyPlan(nullptr), unsupported, "not implemented");
    EXPECT_NE(testing::internal::GetCapturedStderr().find("heddle: cusparseSpMMOp: "), std::string::npos);
}

/// The host provider finds them, so the GPU's share of this is staged.
TEST_F(Interface, BadIndicesInQueuedWorkEndTheContext) {
    HEDDLES_OWN("it reports undefined behaviour");
    inNewContext([] {
        Array offsets = Array::blankIntegers(4);
        Array one32 = scalar(CUDA_R_32F, 1);
        SparseOnDevice a(CUDA_R_16F, 3, 3, {{0, 1, 1 << 30}, {0, 1, 2}, {1, 1, 1}}, {coo});
        DenseOnDevice x(CUDA_R_16F, Matrix(3, 1));
        testing::internal::CaptureStderr();
        ran(cusparseSpMV(handle, plain, one32, a.matrix, x.vector, one32, x.vector, CUDA_R_32F,
                         CUSPARSE_SPMV_ALG_DEFAULT, nullptr),
            false);
        EXPECT_EQ(cuCtxSynchronize(), CUDA_ERROR_ILLEGAL_ADDRESS);
        EXPECT_NE(testing::internal::GetCapturedStderr().find("cusparseSpMV: an index"), std::string::npos);
        refused(cusparseCreateIdentityPermutation(handle, 4, offsets), CUSPARSE_STATUS_EXECUTION_FAILED,
                "ILLEGAL_ADDRESS");
    });
}

TEST_F(Interface, WorkWaitsForItsStreamButTheCallDoesNot) {
    Product p;
    Product staged{slicedEll};
    staged.onX = p.onY;
    auto stream = useNewStream();
    cudaStream_t set = nullptr;
    ok(cusparseGetStream(handle, &set));
    EXPECT_EQ(set, stream.get());
    ran(p()); // so that nothing is left to load

    std::promise<void> gate;
    ok(cuLaunchHostFunc(
        set, [](void* data) { static_cast<std::promise<void>*>(data)->get_future().wait(); }, &gate));
    ran(p(2)); // alpha lives only as long as the call
    ran(staged(), false);
    ran(p(1, 1));
    EXPECT_EQ(cuStreamQuery(set), CUDA_ERROR_NOT_READY);
    gate.set_value();
    ok(cuStreamSynchronize(set));
    expectClose(staged.onY.read(), staged.a * (2 * (p.a * p.x)), real);
    expectClose(p.onY.read(), 3 * (p.a * p.x), real);
}

TEST_F(Interface, ThreadsWithoutAContextCanUseAHandle) {
    Product p;
    std::thread([&] { ran(p()); }).join();
    expectClose(p.onY.read(), p.a * p.x, real);
}

TEST_F(Interface, GraphsReplayCalls) {
    Product p;
    Product staged{slicedEll};
    staged.onX = p.onY;
    auto stream = useNewStream();
    CUgraph graph = nullptr;
    ok(cuStreamBeginCapture(stream.get(), CU_STREAM_CAPTURE_MODE_GLOBAL));
    ran(p(2, 1));
    ran(staged(), false);
    int total = 0;
    refused(cusparseDnnz(handle, CUSPARSE_DIRECTION_ROW, 12, 1, p.onA.description, p.onX.values, 12,
                         p.onA.offsets, &total),
            unsupported, "cannot be captured");
    ok(cuStreamEndCapture(stream.get(), &graph));
    expectClose(p.onY.read(), p.y, real);

    CUgraphExec executable = nullptr;
    ok(cuGraphInstantiate(&executable, graph, 0));
    ok(cuGraphDestroy(graph));
    for (int launch = 0; launch < 3; ++launch)
        ok(cuGraphLaunch(executable, stream.get()));
    ok(cuGraphExecDestroy(executable));
    ok(cuStreamSynchronize(stream.get()));
    Matrix y = 6 * (p.a * p.x) + p.y;
    expectClose(p.onY.read(), y, real);
    expectClose(staged.onY.read(), staged.a * y, real);
}

TEST_F(Interface, AConditionalsBodyTakesCalls) {
    Product p;
    auto stream = useNewStream();
    for (unsigned taken : {0, 1}) {
        CUgraph graph = nullptr;
        ok(cuGraphCreate(&graph, 0));
        CUgraphNodeParams branch{.type = CU_GRAPH_NODE_TYPE_CONDITIONAL,
                                 .conditional = {.type = CU_GRAPH_COND_TYPE_IF, .size = 1}};
        ok(cuCtxGetCurrent(&branch.conditional.ctx));
        ok(cuGraphConditionalHandleCreate(&branch.conditional.handle, graph, branch.conditional.ctx, taken,
                                          CU_GRAPH_COND_ASSIGN_DEFAULT));
        CUgraphNode node = nullptr;
        ok(cuGraphAddNode(&node, graph, nullptr, nullptr, 0, &branch));
        CUgraph body = branch.conditional.phGraph_out[0];
        ok(cuStreamBeginCaptureToGraph(stream.get(), body, nullptr, nullptr, 0,
                                       CU_STREAM_CAPTURE_MODE_GLOBAL));
        ran(p(1, 1));
        ok(cuStreamEndCapture(stream.get(), &body));

        CUgraphExec executable = nullptr;
        ok(cuGraphInstantiate(&executable, graph, 0));
        ok(cuGraphLaunch(executable, stream.get()));
        ok(cuStreamSynchronize(stream.get()));
        expectClose(p.onY.read(), taken * (p.a * p.x) + p.y, real);
        ok(cuGraphExecDestroy(executable));
        ok(cuGraphDestroy(graph));
    }
}

TEST_F(Interface, TheLoggerWritesWhatItIsAskedTo) {
    char* text = nullptr;
    size_t length = 0;
    FILE* file = open_memstream(&text, &length);
    refused(cusparseLoggerOpenFile("/"), invalid, "cannot be opened");
    refused(cusparseLoggerSetLevel(6), invalid, "level");
    ok(cusparseLoggerSetFile(file));
    ok(cusparseLoggerSetMask(1));
    EXPECT_EQ(cusparseSetStream(nullptr, nullptr), invalid);
    ok(cusparseLoggerSetLevel(0));
    EXPECT_EQ(cusparseGetStream(nullptr, nullptr), invalid);
    ok(cusparseLoggerSetFile(nullptr));
    std::fclose(file);
    std::string written(text);
    std::free(text);
    EXPECT_TRUE(written.ends_with("[Error][cusparseSetStream] handle is null\n")) << written;
}

} // namespace
} // namespace heddle::test
