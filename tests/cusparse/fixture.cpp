#include "tests/cusparse/fixture.h"

#include <algorithm>
#include <cstring>
#include <fstream>
#include <random>
#include <set>

namespace heddle::test {
namespace {

constexpr size_t arenaBytes = size_t{128} << 20;
constexpr std::string_view guard = "bytes past the end";
constexpr Number untouched = 77;

/// What the current case has made, and what the log has said.
struct State {
    CUdeviceptr arena = 0;
    size_t used = 0;
    std::vector<std::function<void()>> cleanUps;
    std::mt19937 random{1}; // NOLINT(bugprone-random-generator-seed): runs are meant to repeat
    std::string provider, error;
    std::set<std::string> called;

    void clear() {
        ok(cuCtxSynchronize());
        for (const auto& cleanUp : std::exchange(cleanUps, {}))
            cleanUp();
        used = 0;
    }
};

State& state() {
    static State instance;
    return instance;
}

size_t partBytes(Type type) {
    if (type == CUDA_R_8I)
        return 1;
    if (type == CUDA_R_64F || type == CUDA_C_64F)
        return 8;
    return isStandard(type) || type == CUDA_R_32I ? 4 : 2;
}

template <class T>
void append(std::string& bytes, T value) {
    bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
}

template <class T>
T at(const char* bytes) {
    T value{};
    std::memcpy(&value, bytes, sizeof value);
    return value;
}

void appendPart(std::string& bytes, Type type, double part) {
    double whole = std::isnan(part) ? INT8_MIN : part; // NaN marks what a routine must not use
    if (type == CUDA_R_8I)
        append(bytes, static_cast<int8_t>(whole));
    else if (type == CUDA_R_32I)
        append(bytes, static_cast<int32_t>(whole));
    else if (type == CUDA_R_16F || type == CUDA_C_16F)
        append(bytes, static_cast<_Float16>(part));
    else if (partBytes(type) == 2)
        append(bytes, static_cast<uint16_t>(std::bit_cast<uint32_t>(static_cast<float>(part)) >> 16));
    else if (partBytes(type) == 4)
        append(bytes, static_cast<float>(part));
    else
        append(bytes, part);
}

double partAt(const char* bytes, Type type) {
    if (type == CUDA_R_8I)
        return at<int8_t>(bytes);
    if (type == CUDA_R_32I)
        return at<int32_t>(bytes);
    if (type == CUDA_R_16F || type == CUDA_C_16F)
        return static_cast<double>(at<_Float16>(bytes));
    if (partBytes(type) == 2)
        return std::bit_cast<float>(uint32_t{at<uint16_t>(bytes)} << 16);
    return partBytes(type) == 4 ? at<float>(bytes) : at<double>(bytes);
}

std::string bytesOf(Type type, const Numbers& numbers) {
    std::string bytes;
    for (Number number : numbers) {
        appendPart(bytes, type, number.real());
        if (isComplex(type))
            appendPart(bytes, type, number.imag());
    }
    return bytes;
}

/// Relative to the largest number of a result.
double toleranceOf(Type type) {
    if (type == CUDA_R_8I || type == CUDA_R_32I)
        return 0;
    if (partBytes(type) == 2)
        return type == CUDA_R_16F || type == CUDA_C_16F ? 0x1p-10 : 0x1p-7;
    return partBytes(type) == 4 ? 2e-5 : 1e-13;
}

void hear(int level, const char* function, const char* message) {
    if (level == 1)
        state().error = message;
    else if (level == 5)
        state().called.insert(function);
    else
        state().provider = message;
}

/// After a run of all tests, every function of the header that can fail must have been called.
class EveryFunction : public testing::Environment {
public:
    void TearDown() override {
        // This cannot be undone, so it comes last.
        listenToLog();
        ok(cusparseLoggerForceDisable());
        state().error.clear();
        EXPECT_EQ(cusparseGetVersion(nullptr, nullptr), CUSPARSE_STATUS_INVALID_VALUE);
        EXPECT_EQ(state().error, "");

        const auto& tests = *testing::UnitTest::GetInstance();
        if (tests.test_to_run_count() != tests.total_test_count())
            return;
        std::ifstream header(HEDDLE_CUSPARSE_HEADER);
        int functions = 0;
        for (std::string word, result; header >> word;
             result = word.starts_with("CUSPARSE") ? result : word) {
            if (result == "cusparseStatus_t" && word.starts_with("cusparse") &&
                word.find('(') != std::string::npos) {
                ++functions;
                EXPECT_TRUE(state().called.contains(word.substr(0, word.find('('))))
                    << word << " was not called";
            }
        }
        EXPECT_EQ(functions, 460 - 6); // those six return a string or a descriptor's field
    }
};

// NOLINTNEXTLINE(bugprone-throwing-static-initialization): this is how GoogleTest takes one
[[maybe_unused]] const auto* const everyFunction = testing::AddGlobalTestEnvironment(new EveryFunction);

} // namespace

bool isComplex(Type type) {
    return type == CUDA_C_16F || type == CUDA_C_16BF || type == CUDA_C_32F || type == CUDA_C_64F;
}

bool isStandard(Type type) {
    return std::ranges::count(standardTypes, type) != 0;
}

Array::Array(Type type, const Numbers& numbers, bool onHost)
    : count_(numbers.size()), type_(type), onHost_(onHost) {
    place(bytesOf(type, numbers));
}

Array::Array(const Integers& integers, bool wide) : count_(integers.size()), wide_(wide) {
    std::string bytes;
    for (int64_t integer : integers)
        wide ? append(bytes, integer) : append(bytes, static_cast<int32_t>(integer));
    place(bytes);
}

Array Array::blank(Type type, size_t count, bool onHost) {
    return {type, Numbers(count, untouched), onHost};
}

void Array::place(std::string bytes) {
    bytes += guard;
    if (onHost_) {
        auto kept = std::make_shared<std::string>(bytes);
        address_ = kept->data();
        state().cleanUps.emplace_back([kept] {});
        return;
    }
    CUdeviceptr address = state().arena + state().used;
    state().used += (bytes.size() + 255) / 256 * 256;
    ASSERT_LE(state().used, arenaBytes);
    ok(cuMemcpyHtoD(address, bytes.data(), bytes.size()));
    address_ = reinterpret_cast<void*>(address);
}

void Array::overwrite(const Numbers& numbers) const {
    std::string bytes = bytesOf(type_, numbers);
    ok(cuMemcpyHtoD(reinterpret_cast<CUdeviceptr>(address_), bytes.data(), bytes.size()));
}

std::string Array::bytes(size_t each) const {
    std::string all(count_ * each + guard.size(), 0);
    if (onHost_)
        std::memcpy(all.data(), address_, all.size());
    else
        ok(cuMemcpyDtoH(all.data(), reinterpret_cast<CUdeviceptr>(address_), all.size()));
    EXPECT_TRUE(all.ends_with(guard)) << "something wrote past the end of an array";
    return all;
}

Numbers Array::numbers() const {
    size_t each = partBytes(type_) * (isComplex(type_) ? 2 : 1);
    std::string all = bytes(each);
    Numbers numbers;
    for (size_t i = 0; i < count_; ++i) {
        const char* start = &all[i * each];
        numbers.emplace_back(partAt(start, type_), isComplex(type_) ? partAt(start + each / 2, type_) : 0);
    }
    return numbers;
}

Integers Array::integers() const {
    std::string all = bytes(wide_ ? 8 : 4);
    Integers integers;
    for (size_t i = 0; i < count_; ++i)
        integers.push_back(wide_ ? at<int64_t>(&all[i * 8]) : at<int32_t>(&all[i * 4]));
    return integers;
}

DenseOnDevice::DenseOnDevice(Type valueType, const std::vector<Matrix>& batches, bool inRows, int gap)
    : type(valueType), rows(batches[0].rows), columns(batches[0].columns),
      stride((inRows ? columns : rows) + gap), batchStride(stride * (inRows ? rows : columns) + gap),
      rowMajor(inRows) {
    Numbers all(batches.size() * batchStride, untouched);
    for (size_t batch = 0; batch < batches.size(); ++batch)
        for (int i = 0; i < rows; ++i)
            for (int j = 0; j < columns; ++j)
                all[batch * batchStride + (rowMajor ? i * stride + j : j * stride + i)] =
                    batches[batch](i, j);
    values = Array(type, all);
    ok(cusparseCreateDnMat(&matrix, rows, columns, stride, values, type,
                           rowMajor ? CUSPARSE_ORDER_ROW : CUSPARSE_ORDER_COL));
    ok(cusparseDnMatSetStridedBatch(matrix, static_cast<int>(batches.size()), batchStride));
    ok(cusparseCreateDnVec(&vector, rows, values, type));
    state().cleanUps.emplace_back([both = std::pair(matrix, vector)] {
        ok(cusparseDestroyDnMat(both.first));
        ok(cusparseDestroyDnVec(both.second));
    });
}

Matrix DenseOnDevice::read(int batch) const {
    Numbers all = values.numbers();
    Number* start = all.data() + batch * batchStride;
    Matrix found(rows, columns, [&](int i, int j) {
        return std::exchange(start[rowMajor ? i * stride + j : j * stride + i], untouched);
    });
    EXPECT_EQ(std::count(start, start + batchStride, untouched), batchStride) << "a gap was written";
    return found;
}

SparseOnDevice::SparseOnDevice(Type valueType, int height, int width, const Encoding& encoding,
                               const Layout& how)
    : type(valueType), layout(how), rows(how.format == bsr ? height / how.blockRows : height),
      columns(how.format == bsr ? width / how.blockColumns : width),
      count(static_cast<int>(encoding.indices.size())), offsets(encoding.offsets, how.wide),
      indices(encoding.indices, how.wide), values(type, encoding.values) {
    auto index = layout.wide ? CUSPARSE_INDEX_64I : CUSPARSE_INDEX_32I;
    int block = layout.blockRows;
    if (layout.format == csr) {
        ok(cusparseCreateCsr(&matrix, rows, columns, count, offsets, indices, values, index, index, base(),
                             type));
    } else if (layout.format == csc) {
        ok(cusparseCreateCsc(&matrix, rows, columns, count, offsets, indices, values, index, index, base(),
                             type));
    } else if (layout.format == coo) {
        ok(cusparseCreateCoo(&matrix, rows, columns, count, offsets, indices, values, index, base(), type));
    } else if (layout.format == blockedEll) {
        ok(cusparseCreateBlockedEll(&matrix, rows, columns, block,
                                    std::ssize(encoding.values) / std::max(rows, 1), indices, values, index,
                                    base(), type));
    } else if (layout.format == slicedEll) {
        ok(cusparseCreateSlicedEll(&matrix, rows, columns, count - std::ranges::count(encoding.indices, -1),
                                   count, block, offsets, indices, values, index, index, base(), type));
    } else if (block == layout.blockColumns) {
        ok(cusparseCreateBsr(&matrix, rows, columns, count, block, block, offsets, indices, values, index,
                             index, base(), type,
                             layout.blocksByColumn ? CUSPARSE_ORDER_COL : CUSPARSE_ORDER_ROW));
    }
    ok(cusparseCreateMatDescr(&description));
    ok(cusparseSetMatIndexBase(description, base()));
    state().cleanUps.emplace_back([both = std::pair(matrix, description)] {
        ok(cusparseDestroySpMat(both.first));
        ok(cusparseDestroyMatDescr(both.second));
    });
}

SparseOnDevice SparseOnDevice::blankLike(Type valueType, const Matrix& numbers, const Layout& how) {
    Encoding encoding = encode(numbers, how);
    std::ranges::fill(encoding.offsets, -77);
    std::ranges::fill(encoding.indices, -77);
    std::ranges::fill(encoding.values, Number(NAN, NAN));
    return {valueType, numbers.rows, numbers.columns, encoding, how};
}

void SparseOnDevice::setTriangle(bool upper, bool unitDiagonal) const {
    auto fill = upper ? CUSPARSE_FILL_MODE_UPPER : CUSPARSE_FILL_MODE_LOWER;
    auto diagonal = unitDiagonal ? CUSPARSE_DIAG_TYPE_UNIT : CUSPARSE_DIAG_TYPE_NON_UNIT;
    ok(cusparseSpMatSetAttribute(matrix, CUSPARSE_SPMAT_FILL_MODE, &fill, sizeof fill));
    ok(cusparseSpMatSetAttribute(matrix, CUSPARSE_SPMAT_DIAG_TYPE, &diagonal, sizeof diagonal));
    ok(cusparseSetMatFillMode(description, fill));
    ok(cusparseSetMatDiagType(description, diagonal));
}

void SparseOnDevice::expect(const Encoding& expected) const {
    EXPECT_EQ(offsets.integers(), expected.offsets);
    EXPECT_EQ(indices.integers(), expected.indices);
    expectClose(values.numbers(), expected.values, type);
}

void expectClose(const Numbers& actual, const Numbers& expected, Type type) {
    ASSERT_EQ(actual.size(), expected.size());
    double largest = 1;
    for (Number number : expected)
        largest = std::max(largest, std::abs(number));
    for (size_t i = 0; i < actual.size(); ++i) {
        ASSERT_LE(std::abs(actual[i] - expected[i]), largest * toleranceOf(type))
            << "number " << i << " of " << actual.size() << " is " << actual[i] << ", not " << expected[i]
            << ", in type " << type;
    }
}

void expectClose(const Matrix& actual, const Matrix& expected, Type type) {
    EXPECT_EQ(actual.rows, expected.rows);
    expectClose(actual.numbers, expected.numbers, type);
}

void ok(cusparseStatus_t status, const char* file, int line) {
    if (status != CUSPARSE_STATUS_SUCCESS)
        ADD_FAILURE_AT(file, line) << cusparseGetErrorName(status) << ": " << state().error;
}

void ok(CUresult result, const char* file, int line) {
    if (result != CUDA_SUCCESS)
        ADD_FAILURE_AT(file, line) << "the driver returned " << result;
}

void ran(cusparseStatus_t status, bool native, const char* file, int line) {
    ok(status, file, line);
    if (!isHeddle())
        return;
    const char* expected = native ? "runs on hipSPARSE" : "runs on the host, by staged copies: ";
    if (!Sparse::onGpu())
        expected = "runs on the CPU device";
    if (std::string said = std::exchange(state().provider, {}); !said.starts_with(expected))
        ADD_FAILURE_AT(file, line) << "expected '" << expected << "', but the log says '" << said << "'";
}

void refused(cusparseStatus_t status, cusparseStatus_t expected, const char* words, const char* file,
             int line) {
    if (std::string said = std::exchange(state().error, {});
        status != expected || (isHeddle() && said.find(words) == std::string::npos))
        ADD_FAILURE_AT(file, line) << cusparseGetErrorName(status) << ": " << said;
}

void listenToLog() {
    cusparseLoggerSetCallback(hear);
    cusparseLoggerSetLevel(5);
    cusparseLoggerSetCallback(hear); // again, to be heard
}

void Sparse::SetUp() {
    listenToLog();
    ASSERT_EQ(cusparseCreate(&handle), CUSPARSE_STATUS_SUCCESS) << state().error;
    if (state().arena == 0)
        ok(cuMemAlloc(&state().arena, arenaBytes));
}

void Sparse::TearDown() {
    state().clear();
    ok(cusparseDestroy(handle));
}

bool Sparse::onGpu() {
    const char* device = std::getenv("HEDDLE_DEVICE");
    return device && device == std::string_view("hip");
}

void Sparse::forCases(int count, const std::function<void(int)>& body) {
    int rounds = (onGpu() ? 1 : 12) * (std::getenv("HEDDLE_TEST_FULL") ? 8 : 1);
    for (int seed = 0; seed < rounds * count && !HasFailure(); ++seed) {
        SCOPED_TRACE(testing::Message() << "case " << seed % count << ", seed " << seed);
        state().random.seed(seed);
        ok(cusparseSetPointerMode(handle,
                                  flip() ? CUSPARSE_POINTER_MODE_DEVICE : CUSPARSE_POINTER_MODE_HOST));
        body(seed % count);
        state().clear();
    }
}

void Sparse::forStandardTypes(const std::function<void(Type)>& body) {
    forCases(standardTypes.size(), [&](int index) { body(standardTypes.at(index)); });
}

int Sparse::between(int least, int most) {
    return least + static_cast<int>(state().random() % (most - least + 1));
}

Number Sparse::number(Type type) {
    double unit = type == CUDA_R_8I || type == CUDA_R_32I ? 1 : 0.125;
    double real = between(1, 15) * (flip() ? unit : -unit);
    return {real, isComplex(type) ? between(-15, 15) * unit : 0};
}

Matrix Sparse::dense(Type type, int rows, int columns) {
    return {rows, columns, [&](int, int) { return number(type); }};
}

Matrix Sparse::sparse(Type type, int rows, int columns, int percent) {
    int empty = rows < 3 ? -1 : between(1, rows - 1);
    return {rows, columns, [&](int i, int j) {
                return i + j == 0 || (i != empty && between(0, 99) < percent) ? number(type) : 0;
            }};
}

Matrix Sparse::dominant(Type type, int size, int percent) {
    Matrix matrix = 0x1p-3 * sparse(type, size, size, percent);
    for (int i = 0; i < size; ++i)
        matrix(i, i) = number(type) + (4.0 + size * percent * 0.005);
    return matrix;
}

Layout Sparse::anyLayout(cusparseFormat_t format, bool mayBeWide) {
    Layout layout{format, between(0, 1), mayBeWide && flip()};
    if (format == bsr || format == blockedEll)
        layout.blockRows = layout.blockColumns = between(2, 5);
    if (format == slicedEll)
        layout.blockRows = between(1, 5);
    layout.blocksByColumn = format == bsr && flip();
    return layout;
}

Matrix Sparse::before(Number beta, Type type, int rows, int columns) {
    return {rows, columns, [&](int, int) { return beta == 0.0 && type != CUDA_R_32I ? NAN : number(type); }};
}

namespace {

bool pointersOnHost(cusparseHandle_t handle) {
    cusparsePointerMode_t mode{};
    ok(cusparseGetPointerMode(handle, &mode));
    return mode == CUSPARSE_POINTER_MODE_HOST;
}

} // namespace

Array Sparse::scalar(Type type, Number value) {
    return {type, {value}, pointersOnHost(handle)};
}

Array Sparse::result(Type type) {
    return Array::blank(type, 1, pointersOnHost(handle));
}

} // namespace heddle::test
