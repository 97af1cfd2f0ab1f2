// Device arrays whose type is chosen at run time, so that one untemplated test covers every type.
#pragma once

#include "tests/cusparse/model.h"
#include "tests/driver_in_use.h"

#include <cuda.h>
#include <gtest/gtest.h>

#include <optional>
#include <utility>

namespace heddle::test {

using Type = cudaDataType;
using Op = cusparseOperation_t;

inline constexpr Op plain = CUSPARSE_OPERATION_NON_TRANSPOSE, transposed = CUSPARSE_OPERATION_TRANSPOSE,
                    adjoint = CUSPARSE_OPERATION_CONJUGATE_TRANSPOSE;
inline constexpr cusparseFormat_t csr = CUSPARSE_FORMAT_CSR, csc = CUSPARSE_FORMAT_CSC,
                                  coo = CUSPARSE_FORMAT_COO, bsr = CUSPARSE_FORMAT_BSR,
                                  blockedEll = CUSPARSE_FORMAT_BLOCKED_ELL,
                                  slicedEll = CUSPARSE_FORMAT_SLICED_ELLPACK;
inline constexpr std::array standardTypes = {CUDA_R_32F, CUDA_R_64F, CUDA_C_32F, CUDA_C_64F};

bool isComplex(Type type);
bool isStandard(Type type);

/// The function of the older API for a type.
#define OF_TYPE(type, name, ...)                                                                             \
    ((type) == CUDA_R_32F   ? cusparseS##name(__VA_ARGS__)                                                   \
     : (type) == CUDA_R_64F ? cusparseD##name(__VA_ARGS__)                                                   \
     : (type) == CUDA_C_32F ? cusparseC##name(__VA_ARGS__)                                                   \
                            : cusparseZ##name(__VA_ARGS__))

/// Memory that lasts until the test ends, and converts to any pointer. Reading it checks the bytes after it.
class Array {
public:
    Array() = default;
    Array(Type type, const Numbers& numbers, bool onHost = false);
    explicit Array(const Integers& integers, bool wide = false);
    /// Full of a number that no result has.
    static Array blank(Type type, size_t count, bool onHost = false);
    static Array blankIntegers(size_t count, bool wide = false) { return Array(Integers(count, -77), wide); }

    template <class T>
    operator T*() const {
        return static_cast<T*>(address_);
    }
    size_t size() const { return count_; }
    Numbers numbers() const;
    Integers integers() const;
    void overwrite(const Numbers& numbers) const;

private:
    void place(std::string bytes);
    std::string bytes(size_t each) const;

    void* address_ = nullptr;
    size_t count_ = 0;
    Type type_ = CUDA_R_32I;
    bool wide_ = false, onHost_ = false;
};

/// Batches of a dense matrix, with gaps between lines and between batches.
struct DenseOnDevice {
    DenseOnDevice(Type valueType, const std::vector<Matrix>& batches, bool inRows = false, int gap = 0);
    DenseOnDevice(Type valueType, const Matrix& only, bool inRows = false, int gap = 0)
        : DenseOnDevice(valueType, std::vector{only}, inRows, gap) {}

    /// Also checks that the gaps are as they were.
    Matrix read(int batch = 0) const;

    Type type;
    int rows, columns, stride, batchStride;
    bool rowMajor;
    Array values;
    cusparseDnMatDescr_t matrix = nullptr;
    cusparseDnVecDescr_t vector = nullptr; ///< of the first column
};

struct SparseOnDevice {
    SparseOnDevice(Type valueType, int height, int width, const Encoding& encoding, const Layout& how);
    SparseOnDevice(Type valueType, const Matrix& numbers, const Layout& how)
        : SparseOnDevice(valueType, numbers.rows, numbers.columns, encode(numbers, how), how) {}
    /// Arrays of the same sizes, to be filled.
    static SparseOnDevice blankLike(Type valueType, const Matrix& numbers, const Layout& how);

    cusparseIndexBase_t base() const { return static_cast<cusparseIndexBase_t>(layout.base); }
    cusparseDirection_t direction() const { return static_cast<cusparseDirection_t>(layout.blocksByColumn); }
    void setTriangle(bool upper, bool unitDiagonal) const;
    void expect(const Encoding& expected) const;

    Type type;
    Layout layout;
    int rows, columns, count; ///< of blocks, for BSR
    Array offsets, indices, values;
    cusparseSpMatDescr_t matrix = nullptr; ///< null for blocks that are not square
    cusparseMatDescr_t description = nullptr;
};

void expectClose(const Numbers& actual, const Numbers& expected, Type type);
void expectClose(const Matrix& actual, const Matrix& expected, Type type);

/// Expects success, and that Heddle ran the work on the CPU device, or on a GPU through hipSPARSE if `native`
/// and by staged copies if not.
void ran(cusparseStatus_t status, bool native = true, const char* file = __builtin_FILE(),
         int line = __builtin_LINE());
void ok(cusparseStatus_t status, const char* file = __builtin_FILE(), int line = __builtin_LINE());
void ok(CUresult result, const char* file = __builtin_FILE(), int line = __builtin_LINE());
/// Expects this status, and that Heddle's log gave a reason with these words in it.
void refused(cusparseStatus_t status, cusparseStatus_t expected, const char* words,
             const char* file = __builtin_FILE(), int line = __builtin_LINE());
void listenToLog();

class Sparse : public testing::Test {
public:
    static bool onGpu();

protected:
    void SetUp() override;
    void TearDown() override;

    /// Runs the body for each of some cases, with new random choices each time. The CPU device, which is
    /// quicker than the simulator, goes through them more often.
    static void forCases(int count, const std::function<void(int)>& body);
    static void forStandardTypes(const std::function<void(Type)>& body);

    static int between(int least, int most);
    static bool flip() { return between(0, 1) != 0; }
    static Op anyOp() { return static_cast<Op>(between(0, 2)); }
    /// Never zero, and exact in every type.
    static Number number(Type type);
    static Matrix dense(Type type, int rows, int columns);
    /// Has an entry, and from three rows on an empty row.
    static Matrix sparse(Type type, int rows, int columns, int percent = 25);
    /// A square matrix whose diagonal outweighs the rest.
    static Matrix dominant(Type type, int size, int percent = 20);
    static Layout anyLayout(cusparseFormat_t format, bool mayBeWide = true);
    /// What an output holds before a call: NaN if beta is zero and the type has one.
    static Matrix before(Number beta, Type type, int rows, int columns);
    static Number anyBeta(Type type) { return flip() ? number(type) : 0; }

    /// These follow the pointer mode, which forCases chooses at random.
    static Array scalar(Type type, Number value);
    static Array result(Type type = CUDA_R_32I);
    static Array workspace(size_t bytes) { return Array(CUDA_R_8I, Numbers(bytes)); }

    static inline cusparseHandle_t handle = nullptr;
};

} // namespace heddle::test
