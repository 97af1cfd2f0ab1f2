// The matrix instructions against a model that follows the manual's formulas, element by element.
#include "tests/kernels/run.h"

#include <cfenv>
#include <cmath>
#include <map>
#include <random>
#include <regex>

namespace {

using Matrices = InContext;
using std::string;
using std::to_string;

/// `{a|b}` stands for each of its words. So does `<a|b>` in the full run; otherwise they take turns.
std::vector<string> expand(std::initializer_list<string> patterns) {
    static const std::regex choice("[{<]([^}>]*)[}>]");
    static const std::regex bar("\\|");
    std::minstd_rand turn(1); // NOLINT(bugprone-random-generator-seed): the same in every run
    std::vector<string> done;
    for (std::vector<string> open(patterns); !open.empty();) {
        string text = open.back();
        open.pop_back();
        std::smatch found;
        if (!std::regex_search(text, found, choice)) {
            done.push_back(text);
            continue;
        }
        std::vector<string> words(std::sregex_token_iterator(found[1].first, found[1].second, bar, -1), {});
        if (found.str()[0] == '<' && !std::getenv("HEDDLE_TEST_FULL"))
            words = {words[turn() % words.size()]};
        for (const string& word : words)
            open.push_back(found.prefix().str() + word + found.suffix().str());
    }
    return done;
}

struct Format {
    const char* name;
    unsigned bits;
    unsigned exponentBits = 0;
    unsigned ignoredBits = 0;

    unsigned fractionBits() const { return bits - 1 - exponentBits; }
    int bias() const { return (1 << (exponentBits - 1)) - 1; }
    unsigned perRegister() const { return std::max(32 / bits, 1U); }

    /// Floats lie between 1/4 and 4. Some 32-bit integers are about to overflow.
    uint64_t draw(std::mt19937_64& random) const {
        uint64_t pattern = random() >> (64 - bits);
        if (exponentBits == 0)
            return bits == 32 && pattern % 2 == 0 ? INT32_MAX - 64 + pattern % 128 : pattern;
        uint64_t field = ((uint64_t{1} << exponentBits) - 1) << fractionBits();
        return (pattern & ~field) | (bias() - 2 + random() % 4) << fractionBits();
    }

    double valueOf(uint64_t pattern) const {
        bool top = pattern >> (bits - 1);
        if (exponentBits == 0)
            return static_cast<double>(pattern) -
                   (name[0] == 's' && top ? std::ldexp(1, static_cast<int>(bits)) : 0);
        int exponent = static_cast<int>(pattern >> fractionBits()) & ((1 << exponentBits) - 1);
        uint64_t one = uint64_t{1} << fractionBits();
        uint64_t significand = (pattern % one >> ignoredBits << ignoredBits) + (exponent > 0 ? one : 0);
        return std::ldexp(static_cast<double>(significand) * (top ? -1 : 1),
                          std::max(exponent, 1) - bias() - static_cast<int>(fractionBits()));
    }
};

constexpr Format formats[] = {{"f64", 64, 11}, {"f32", 32, 8}, {"tf32", 32, 8, 13}, {"f16", 16, 5},
                              {"bf16", 16, 8}, {"e4m3", 8, 4}, {"e5m2", 8, 5},      {"s32", 32},
                              {"s8", 8},       {"u8", 8},      {"s4", 4},           {"u4", 4},
                              {"b1", 1}};

/// Packed elements, from some word of a buffer on.
struct Elements {
    uint32_t* words;
    unsigned bits;

    uint64_t operator[](unsigned index) const {
        uint64_t value = 0;
        for (unsigned bit = 0, at = index * bits; bit < bits; ++bit, ++at)
            value |= uint64_t{words[at / 32] >> at % 32 & 1} << bit;
        return value;
    }
    void set(unsigned index, uint64_t value) const {
        for (unsigned bit = 0, at = index * bits; bit < bits; ++bit, ++at)
            words[at / 32] = (words[at / 32] & ~(1U << at % 32)) | (value >> bit & 1) << at % 32;
    }
};

struct Place {
    unsigned row, column;
};

/// Large enough for every shape.
class Matrix {
public:
    double& operator[](Place place) { return values_.at(place.row * 256 + place.column); }

private:
    std::vector<double> values_ = std::vector<double>(256 * 256);
};

/// What a spelling of `mma` or `wmma.mma` says.
struct Product {
    explicit Product(string text) : spelling(std::move(text)) {
        std::vector<Format> given;
        std::istringstream words(spelling);
        for (string word; std::getline(words, word, '.');) {
            std::ranges::copy_if(formats, std::back_inserter(given),
                                 [&](const Format& format) { return word == format.name; });
            if (word == "row" || word == "col")
                layouts.push_back(word);
            char letter = 0;
            if (word[0] == 'm' && std::isdigit(word[1]))
                std::istringstream(word) >> letter >> m >> letter >> n >> letter >> k;
        }
        if (given.size() == 2)
            given.insert(given.begin() + 1, 2, formats[3]);
        d = given[0], a = given[1], b = given[2], c = given[3];
    }

    bool has(const char* word) const {
        return (spelling + ".").find("." + string(word) + ".") != string::npos;
    }

    /// Whether `pattern` may be this element of A * B + C.
    testing::AssertionResult allows(uint64_t pattern, Place place) {
        double sum = matrixC[place];
        double magnitude = std::abs(sum);
        std::fesetround(FE_TONEAREST);
        for (auto [modifier, mode] : {std::pair{"rz", FE_TOWARDZERO}, {"rm", FE_DOWNWARD}, {"rp", FE_UPWARD}})
            if (has(modifier))
                std::fesetround(mode);
        bool differs = has("xor");
        for (unsigned i = 0; i < k; ++i) {
            double left = matrixA[{place.row, i}];
            double right = matrixB[{i, place.column}];
            sum = differs ? sum + (left != right) : std::fma(left, right, sum);
            magnitude += std::abs(left * right);
        }
        std::fesetround(FE_TONEAREST);

        double tolerance = 0;
        if (d.exponentBits == 0)
            sum = has("satfinite") ? std::clamp<double>(sum, INT32_MIN, INT32_MAX)
                                   : static_cast<int32_t>(static_cast<int64_t>(sum));
        else if (d.bits < 64)
            tolerance = magnitude * k * 0x1p-24 + (d.bits == 16 ? std::abs(sum) * 0x1p-11 : 0);
        if (std::abs(d.valueOf(pattern) - sum) <= tolerance)
            return testing::AssertionSuccess();
        return testing::AssertionFailure() << spelling << ": D[" << place.row << "][" << place.column
                                           << "] is " << d.valueOf(pattern) << ", not " << sum;
    }

    string spelling;
    std::vector<string> layouts;
    unsigned m = 0, n = 0, k = 0;
    Format d{}, a{}, b{}, c{};
    Matrix matrixA, matrixB, matrixC;
};

/// Hands out registers for fragments.
struct Registers {
    unsigned next = 0;

    std::vector<string> take(unsigned elements, const Format& format) {
        std::vector<string> names(elements / format.perRegister());
        for (string& name : names)
            name = (format.bits == 64 ? "%d" : "%r") + to_string(next++);
        return names;
    }
};

string braces(const std::vector<string>& names) {
    string text;
    for (const string& name : names)
        text += (text.empty() ? "{" : ", ") + name;
    return text + "}";
}

/// One `mma` on random fragments. Each thread has 16 words for each of A, B, C, D and the metadata.
class MmaTrial {
public:
    explicit MmaTrial(const string& spelling) : product_(spelling) {}

    void check(unsigned selector = 0, const string& prelude = "") {
        selector_ = selector;
        for (unsigned thread = 0; thread < threads; ++thread)
            draw(thread);
        words_ = run(kernelWith(prelude + body(), ownWords), {1, threads}, words_);
        for (unsigned first = 0; first < threads; first += 32)
            for (unsigned quad = 0; quad < (inQuads_ ? 4U : 1U); ++quad)
                checkProduct(first, quad);
    }

private:
    enum Part : unsigned { A, B, C, D, Metadata };
    static constexpr unsigned ownWords = 5 * 16;

    const Format& formatOf(Part part) const {
        return *std::array{&product_.a, &product_.b, &product_.c, &product_.d}[part];
    }
    Elements own(unsigned thread, Part part) {
        return {&words_[thread * ownWords + part * 16], part == Metadata ? 2 : formatOf(part).bits};
    }

    unsigned countOf(Part part) const {
        const Product& p = product_;
        return std::array{p.m * p.k / (isSparse_ ? 2 : 1), p.k * p.n, p.m * p.n, p.m * p.n}[part] /
               (inQuads_ ? 8 : 32);
    }

    void draw(unsigned thread) {
        for (Part part : {A, B, C})
            for (unsigned i = 0; i < countOf(part); ++i)
                own(thread, part).set(i, formatOf(part).draw(random_));
        for (unsigned i = 0; i < 16; i += 2) {
            uint64_t low = product_.a.bits == 32 ? random_() % 2 * 2 : random_() % 3;
            uint64_t high = low + 1 + (product_.a.bits == 32 ? 0 : random_() % (3 - low));
            if (product_.has("sp") && product_.a.bits < 32 && random_() % 2 == 0)
                std::swap(low, high);
            own(thread, Metadata).set(i, low);
            own(thread, Metadata).set(i + 1, high);
        }
    }

    string body() const {
        Registers registers;
        std::array<string, 4> operands;
        string loads = "ld.global.b32 %r63, [%own+256];\n";
        string stores;
        for (Part part : {A, B, C, D}) {
            std::vector<string> names = registers.take(countOf(part), formatOf(part));
            operands.at(part) = braces(names);
            unsigned bits = std::max(formatOf(part).bits, 32U);
            for (size_t i = 0; i < names.size(); ++i) {
                string address = "[%own+" + to_string(part * 64 + i * bits / 8) + "]";
                if (part == D)
                    stores += "st.global.b" + to_string(bits) + address + ", " + names[i] + ";\n";
                else
                    loads += "ld.global.b" + to_string(bits) + " " + names[i] + ", " + address + ";\n";
            }
        }
        return loads + product_.spelling + operands[D] + ", " + operands[A] + ", " + operands[B] + ", " +
               operands[C] + (isSparse_ ? ", %r63, " + to_string(selector_) : "") + ";\n" + stores;
    }

    Place placeInQuads(Part part, unsigned lane, unsigned i) const {
        unsigned high = lane < 16 ? 0 : 4;
        if (part == A)
            return product_.layouts[0] == "row" ? Place{lane % 4 + high, i} : Place{i + high, lane % 4};
        if (part == B)
            return product_.layouts[1] == "row" ? Place{lane % 4, i + high} : Place{i, lane % 4 + high};
        if (formatOf(part).bits == 16)
            return {lane % 4 + high, i};
        return {(lane & 1) + (i & 2) + high, (i & 4) + (lane & 2) + (i & 1)};
    }

    Place placeOf(Part part, unsigned lane, unsigned i) const {
        if (inQuads_)
            return placeInQuads(part, lane, i);
        unsigned each = formatOf(part).perRegister();
        if (part == A)
            return {lane / 4 + i / each % 2 * 8, lane % 4 * each + i % each + i / (2 * each) * 4 * each};
        if (part == B)
            return {lane % 4 * each + i % each + i / each * 4 * each, lane / 4};
        return {lane / 4 + i / 2 * 8, lane % 4 * 2 + i % 2};
    }

    /// Where an element of the stored half of A is in the whole. A chunk of a row has four bits of metadata.
    Place unpacked(unsigned first, Place stored) {
        unsigned bits = product_.a.bits;
        unsigned width = std::map<unsigned, unsigned>{{32, 2}, {16, 4}, {8, 4}, {4, 8}}.at(bits);
        unsigned chunk = stored.column / (width / 2);
        unsigned chunks = product_.k / width;
        unsigned lower = stored.row / 8;
        unsigned holder =
            bits >= 16 ? selector_ * chunks / 4 + chunk / 4 : 2 * (selector_ + chunk / 8) + lower;
        unsigned nibble = bits >= 16 ? 4 * lower + chunk % 4 : chunk % 8;
        Elements indices = own(first + stored.row % 8 * 4 + holder, Metadata);
        uint64_t inChunk = indices[2 * nibble + stored.column % 2];
        if (bits == 32)
            inChunk = indices[2 * nibble] / 2;
        else if (bits == 4)
            inChunk = 2 * indices[2 * nibble + stored.column / 2 % 2] + stored.column % 2;
        return {stored.row, static_cast<unsigned>(chunk * width + inChunk)};
    }

    void checkProduct(unsigned first, unsigned quad) {
        auto forEach = [&](Part part, auto visit) {
            for (unsigned lane = 0; lane < 32; ++lane)
                for (unsigned i = 0; i < countOf(part) && (!inQuads_ || lane / 4 % 4 == quad); ++i)
                    visit(placeOf(part, lane, i), own(first + lane, part)[i]);
        };
        product_.matrixA = {};
        forEach(A, [&](Place place, uint64_t bits) {
            product_.matrixA[isSparse_ ? unpacked(first, place) : place] = product_.a.valueOf(bits);
        });
        forEach(B, [&](Place place, uint64_t bits) { product_.matrixB[place] = product_.b.valueOf(bits); });
        forEach(C, [&](Place place, uint64_t bits) { product_.matrixC[place] = product_.c.valueOf(bits); });
        testing::AssertionResult verdict = testing::AssertionSuccess();
        forEach(D, [&](Place place, uint64_t bits) {
            verdict = verdict ? product_.allows(bits, place) : verdict;
        });
        EXPECT_TRUE(verdict) << "in the warp of thread " << first;
    }

    Product product_;
    bool inQuads_ = product_.k == 4 && product_.a.bits == 16;
    bool isSparse_ = product_.spelling.starts_with("mma.sp");
    unsigned selector_ = 0;
    std::mt19937_64 random_{std::hash<string>()(product_.spelling)};
    Words words_ = Words(threads * ownWords);
};

TEST_F(Matrices, AreMultiplied) {
    for (const string& rest : expand({
             "m8n8k4.row.col.{f16.f16.f16.f16|f32.f16.f16.f32}",
             "m8n8k4.col.row.f32.f16.f16.f16",
             "m8n8k4.<row|col>.<row|col>.<f16.f16.f16.f16|f32.f16.f16.f16|f32.f16.f16.f32>",
             "{m16n8k8|m16n8k16}.row.col.{f16.f16.f16.f16|f32.f16.f16.f32|f32.bf16.bf16.f32}",
             "{m16n8k4|m16n8k8}.row.col.f32.tf32.tf32.f32",
             "m16n8k32.row.col.f32.<e4m3|e5m2>.<e4m3|e5m2>.f32",
             "<m16n8k16|m16n8k32>.row.col.f16.<e4m3|e5m2>.<e4m3|e5m2>.f16",
             "m8n8k4.row.col.f64.f64.f64.f64",
             "m8n8k4.row.col.f64.f64.f64.f64.<rz|rm|rp>",
             "<m16n8k4|m16n8k8>.row.col.f64.f64.f64.f64",
             "{m8n8k16|m16n8k16|m16n8k32}.row.col<|.satfinite>.s32.<u8|s8>.<u8|s8>.s32",
             "{m8n8k32|m16n8k32|m16n8k64}.row.col<|.satfinite>.s32.<u4|s4>.<u4|s4>.s32",
             "{m8n8k128|m16n8k128|m16n8k256}.row.col.s32.b1.b1.s32.<xor|and>.popc",
         }))
        MmaTrial("mma.sync.aligned." + rest).check();
}

TEST_F(Matrices, AreMultipliedWhenSparse) {
    auto check = [](unsigned selectors, std::initializer_list<string> patterns) {
        unsigned turn = 0;
        for (const string& pattern : patterns)
            for (const string& spelling : expand({"mma.<sp|sp::ordered_metadata>.sync.aligned." + pattern}))
                MmaTrial(spelling).check(--turn % selectors);
    };
    const string halves = ".row.col.<f16.f16.f16.f16|f32.f16.f16.f32|f32.bf16.bf16.f32>";
    const string bytes = ".row.col<|.satfinite>.s32.<u8|s8>.<u8|s8>.s32";
    const string nibbles = ".row.col<|.satfinite>.s32.<u4|s4>.<u4|s4>.s32";
    check(4, {"m16n8k16" + halves, "m16n8k8.row.col.f32.tf32.tf32.f32"});
    check(2, {"m16n8k32" + halves, "m16n8k16.row.col.f32.tf32.tf32.f32", "m16n8k32" + bytes,
              "m16n8k64" + nibbles});
    check(1, {"m16n8k64" + bytes, "m16n8k128" + nibbles, "m16n8k64.row.col.f32.<e4m3|e5m2>.<e4m3|e5m2>.f32"});
}

TEST_F(Matrices, WaitForLanesThatComeLate) {
    // The threads take their turns from the last to the first.
    MmaTrial("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32").check(0, R"(
        .shared .u32 turn;
        st.shared.u32 [turn], 95;
        bar.sync 0;
    wait:
        ld.volatile.shared.u32 %r0, [turn];
        setp.ne.u32 %p0, %r0, %thread;
        @%p0 bra wait;
        red.shared.add.u32 [turn], -1;
    )");
}

/// Loads A, B and C with `wmma`, multiplies them and stores D. Each warp has 2 KiB for each of the four.
class WmmaTrial {
public:
    /// After the spelling come the layouts of C and D, the state space, and the bytes between rows or
    /// columns.
    explicit WmmaTrial(const string& description) : product_(description.substr(0, description.find(' '))) {
        std::istringstream words(description.substr(product_.spelling.size()));
        product_.layouts.resize(4);
        words >> product_.layouts[C] >> product_.layouts[D] >> space_ >> gap_;
    }

    void check() {
        std::ranges::generate(words_, std::ref(random_));
        for (unsigned warp = 0; warp < threads / 32; ++warp)
            for (Part part : {A, B, C})
                forEach(part, [&](Place, unsigned index) {
                    in(words_, warp, part).set(index, formatOf(part).draw(random_));
                });
        Words result = run(kernelWith(body(), 0), {1, threads}, words_);
        for (unsigned warp = 0; warp < threads / 32; ++warp) {
            for (Part part : {A, B, C}) {
                Matrix& matrix = *std::array{&product_.matrixA, &product_.matrixB, &product_.matrixC}[part];
                forEach(part, [&](Place place, unsigned index) {
                    matrix[place] = formatOf(part).valueOf(in(words_, warp, part)[index]);
                });
            }
            testing::AssertionResult verdict = testing::AssertionSuccess();
            forEach(D, [&](Place place, unsigned index) {
                verdict = verdict ? product_.allows(in(result, warp, D)[index], place) : verdict;
                in(words_, warp, D).set(index, in(result, warp, D)[index]);
            });
            EXPECT_TRUE(verdict) << "in warp " << warp;
        }
        EXPECT_TRUE(result == words_) << product_.spelling << " wrote outside D";
    }

private:
    enum Part : unsigned { A, B, C, D };

    const Format& formatOf(Part part) const {
        return *std::array{&product_.a, &product_.b, &product_.c, &product_.d}[part];
    }
    Elements in(Words& words, unsigned warp, Part part) const {
        return {&words[(4 * warp + part) * 512], formatOf(part).bits};
    }
    Place sizeOf(Part part) const {
        return {part == B ? product_.k : product_.m, part == A ? product_.k : product_.n};
    }
    bool byRows(Part part) const { return product_.layouts[part] == "row"; }
    unsigned strideOf(Part part) const {
        return (byRows(part) ? sizeOf(part).column : sizeOf(part).row) + 8 * gap_ / formatOf(part).bits;
    }

    void forEach(Part part, auto visit) const {
        for (unsigned row = 0; row < sizeOf(part).row; ++row)
            for (unsigned column = 0; column < sizeOf(part).column; ++column)
                visit(Place{row, column},
                      byRows(part) ? row * strideOf(part) + column : column * strideOf(part) + row);
    }

    string body() const {
        const Product& p = product_;
        Registers registers;
        std::array<string, 4> operands;
        std::array<string, 4> accesses;
        for (Part part : {A, B, C, D}) {
            const Format& format = formatOf(part);
            unsigned elements =
                part < C && format.name == string("f16") ? 16 : sizeOf(part).row * sizeOf(part).column / 32;
            const string& fragment = operands.at(part) = braces(registers.take(elements, format));
            string address = "[%d31+" + to_string(part * 2048) + "]";
            accesses.at(part) = string(part == D ? "wmma.store." : "wmma.load.") + "abcd"[part] +
                                ".sync.aligned." + p.layouts[part] + ".m" + to_string(p.m) + "n" +
                                to_string(p.n) + "k" + to_string(p.k) +
                                (space_ == "generic" ? "" : "." + space_) + "." + format.name +
                                (part == D ? address : fragment) + ", " + (part == D ? fragment : address) +
                                (gap_ > 0 ? ", " + to_string(strideOf(part)) : "") + ";\n";
        }
        string work = "shr.u32 %r63, %thread, 5;\nmad.wide.u32 %d31, %r63, 8192, %d31;\n" + accesses[A] +
                      accesses[B] + accesses[C] + p.spelling + operands[D] + ", " + operands[A] + ", " +
                      operands[B] + ", " + operands[C] + ";\n" + accesses[D];
        if (space_ != "shared")
            return "mov.u64 %d31, %buffer;\n" + work;
        auto copyAll = [](const string& label, const string& copy) {
            return "mul.wide.u32 %d28, %thread, 8;\n" + label +
                   ": mov.u64 %d31, staged;\nadd.u64 %d29, %d28, %buffer;\nadd.u64 %d30, %d28, %d31;\n" +
                   copy + "add.u64 %d28, %d28, 768;\nsetp.lt.u64 %p0, %d28, 24576;\n@%p0 bra " + label +
                   ";\n";
        };
        return ".shared .align 32 .b8 staged[24576];\n" +
               copyAll("in", "ld.global.b64 %d27, [%d29];\nst.shared.b64 [%d30], %d27;\n") + "bar.sync 0;\n" +
               work + "bar.sync 0;\n" +
               copyAll("out", "ld.shared.b64 %d27, [%d30];\nst.global.b64 [%d29], %d27;\n");
    }

    Product product_;
    string space_;
    unsigned gap_ = 0;
    std::mt19937_64 random_{std::hash<string>()(product_.spelling)};
    Words words_ = Words(threads / 32 * 4 * 512);
};

TEST_F(Matrices, AreLoadedMultipliedAndStored) {
    const string any = "<row|col>.<row|col>.";
    for (const string& rest : expand({
             any + "{m16n16k16|m8n32k16|m32n8k16}.<f16|f32>.<f16|f32> <row col|col row> global <0|32>",
             "col.row.m16n16k16.f16.f32 col row shared 32",
             any + "<m16n16k16|m8n32k16|m32n8k16>.f32.bf16.bf16.f32 row row generic 32",
             any + "m16n16k8.f32.tf32.tf32.f32 <row col|col row> generic 0",
             any + "m8n8k4<.rn|.rz|.rm|.rp>.f64.f64.f64.f64 <row col|col row> global 32",
             any + "{m16n16k16|m8n32k16|m32n8k16}.s32.<u8.u8|s8.s8>.s32<|.satfinite> col col global <0|32>",
             "row.col.m8n8k32.s32.<u4.u4|s4.s4>.s32<|.satfinite> row col shared <0|32>",
             "<xor|and>.popc.row.col.m8n8k128.s32.b1.b1.s32 col row global <0|32>",
         }))
        WmmaTrial("wmma.mma.sync.aligned." + rest).check();
}

/// Each warp has 32 rows of eight 16-bit elements in shared memory, and lane n gives the address of row 5n
/// + 3.
TEST_F(Matrices, MoveBetweenRowsAndFragments) {
    constexpr unsigned ownWords = 20;
    Words words = sequence(threads * ownWords);
    for (uint32_t& word : words)
        word = 2 * word | (2 * word + 1) << 16;
    Words result = run(kernelWith(R"(
        .shared .align 16 .b8 rows[1536];
        ld.global.v4.b32 {%r0, %r1, %r2, %r3}, [%own];
        mov.u32 %r20, rows;
        mad.lo.u32 %r21, %thread, 16, %r20;
        st.shared.v4.b32 [%r21], {%r0, %r1, %r2, %r3};
        mad.lo.u32 %r22, %thread, 5, 3;
        bfi.b32 %r22, %r22, %thread, 0, 5;
        mad.lo.u32 %r22, %r22, 16, %r20;
        cvt.u64.u32 %d0, %r22;
        cvta.shared.u64 %d0, %d0;
        bar.warp.sync -1;
        ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%r4, %r5, %r6, %r7}, [%r22];
        ldmatrix.sync.aligned.m8n8.x4.trans.b16 {%r8, %r9, %r10, %r11}, [%d0];
        ldmatrix.sync.aligned.x2.trans.m8n8.shared::cta.b16 {%r12, %r13}, [%r22];
        ldmatrix.sync.aligned.m8n8.x1.b16 {%r14}, [%d0];
        movmatrix.sync.aligned.m8n8.trans.b16 %r15, %r7;
        st.global.v4.b32 [%own+16], {%r4, %r5, %r6, %r7};
        st.global.v4.b32 [%own+32], {%r8, %r9, %r10, %r11};
        st.global.v4.b32 [%own+48], {%r12, %r13, %r14, %r15};
        bar.warp.sync -1;
        stmatrix.sync.aligned.m8n8.x4.trans.shared.b16 [%r21], {%r8, %r9, %r10, %r11};
        bar.warp.sync -1;
        ld.shared.v4.b32 {%r0, %r1, %r2, %r3}, [%r21];
        st.global.v4.b32 [%own+64], {%r0, %r1, %r2, %r3};
    )",
                                  ownWords),
                       {1, threads}, words);

    for (unsigned thread = 0; thread < threads; ++thread) {
        unsigned lane = thread % 32;
        auto element = [&](unsigned row, unsigned column) {
            return 2 * ownWords * (thread - lane + (5 * row + 3) % 32) + column;
        };
        auto plain = [&](unsigned tile) {
            return element(8 * tile + lane / 4, lane % 4 * 2) | element(8 * tile + lane / 4, lane % 4 * 2 + 1)
                                                                    << 16;
        };
        auto turned = [&](unsigned tile) {
            return element(8 * tile + lane % 4 * 2, lane / 4) | element(8 * tile + lane % 4 * 2 + 1, lane / 4)
                                                                    << 16;
        };
        Words expected{plain(0),  plain(1),  plain(2),  plain(3),  turned(0), turned(1),
                       turned(2), turned(3), turned(0), turned(1), plain(0),  turned(3)};
        for (unsigned column = 0; column < 8; column += 2)
            expected.push_back(element(lane, column) | element(lane, column + 1) << 16);
        ASSERT_THAT(expected, testing::ElementsAreArray(&result[thread * ownWords + 4], expected.size()))
            << "in thread " << thread;
    }
}

TEST_F(Matrices, AreRefusedWithTheWrongFragments) {
    for (const char* instruction : {
             "mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {%r0, %r1}, {%r2}, {%r3}, {%r0, %r1};",
             "mma.sync.aligned.m16n8k8.col.row.f16.f16.f16.f16 {%r0, %r1}, {%r2, %r3}, {%r4}, {%r0, %r1};",
             "ldmatrix.sync.aligned.m8n8.x2.b16 {%h0, %h1}, [%d0];",
         })
        EXPECT_EQ(tryCompiling(instruction), CUDA_ERROR_INVALID_PTX) << instruction;
}

} // namespace
