// The ways in which a warp's addresses lie, under the masks that go with them, in blocks of every kind.
#include "support/text.h"
#include "tests/conformance/memory_fixture.h"
#include "tests/kernels/run.h"

#include <cstring>

namespace {

using heddle::format;
using Access = InContext;

struct Formula {
    const char*
        ptx; ///< sets {0} from the thread's number in %r0; %r9 is zero, which the compiler cannot know
    unsigned (*model)(unsigned thread);
};

/// The first six give each thread a place of its own.
constexpr Formula places[] = {
    {"add.u32 {0}, %r0, 1;", [](unsigned t) { return t + 1; }},
    {"mul.lo.u32 {0}, %r0, 3;", [](unsigned t) { return 3 * t; }},
    {"xor.b32 {0}, %r0, 5;", [](unsigned t) { return t ^ 5; }},
    {"sub.u32 {0}, 70, %r0;", [](unsigned t) { return 70 - t; }},
    {"mad.lo.u32 {0}, %r0, %r9, %r0;", [](unsigned t) { return t; }},
    {"shr.u32 {0}, %r0, 3; mad.lo.u32 {0}, {0}, 9, %r0;", [](unsigned t) { return t / 8 * 9 + t; }},
    {"shr.u32 {0}, %r0, 1;", [](unsigned t) { return t / 2; }},
    {"shr.u32 {0}, %r0, 4;", [](unsigned t) { return t / 16; }},
    {"add.u32 {0}, %r9, 4; shr.u32 {0}, %r0, {0};", [](unsigned t) { return t / 16; }},
};
constexpr unsigned ownPlaces = 6;

constexpr Formula conditions[] = {
    {"setp.eq.u32 {0}, %r9, 0;", [](unsigned) { return 1U; }},
    {"setp.lt.u32 {0}, %r0, 13;", [](unsigned t) -> unsigned { return t < 13; }},
    {"and.b32 %r8, %r0, 2; setp.ne.u32 {0}, %r8, 0;", [](unsigned t) { return t & 2; }},
    {"add.u32 %r8, %r9, 19; setp.gt.u32 {0}, %r0, %r8;", [](unsigned t) -> unsigned { return t > 19; }},
};

struct Element {
    const char *type, *registers;
    unsigned bytes;
};

constexpr Element elements[] = {{"u8", "%h0", 1},
                                {"u32", "%r1", 4},
                                {"u64", "%d1", 8},
                                {"v2.u32", "{%r1, %r2}", 8},
                                {"v4.u16", "{%h0, %h1, %h2, %h3}", 8}};

constexpr std::pair<unsigned, unsigned> blocks[] = {{64, 1}, {16, 4}, {8, 8}, {50, 1}, {10, 5}};

constexpr const char* threadNumber =
    "mov.u32 %r0, %tid.y; mov.u32 %r8, %ntid.x; mad.lo.u32 %r0, %r0, %r8, %thread;"
    "mov.u32 %r9, %ctaid.x;";

std::string with(const Formula& formula, const char* result) {
    return fmt::format(fmt::runtime(formula.ptx), result);
}

Words runBlock(CUfunction kernel, unsigned width, unsigned height, const Words& words) {
    CUdeviceptr buffer = upload(words);
    void* arguments[] = {&buffer};
    must(cuLaunchKernel(kernel, 1, 1, 1, width, height, 1, 0, nullptr, arguments, nullptr));
    return download(buffer, words.size());
}

/// Memory is a row of slabs. Each copy takes elements from the first into one of its own.
class Copies {
public:
    explicit Copies(const Element& element) : element_(element) {
        for (const Formula& condition : conditions)
            for (unsigned to = 0; to < ownPlaces; ++to)
                copies_.push_back({&condition, &places[copies_.size() % std::size(places)], &places[to]});
    }

    size_t words() const { return (copies_.size() + 1) * slabElements * element_.bytes / 4; }

    /// %d0 points to the memory.
    std::string code(const char* space) const {
        std::string text;
        for (size_t slab = 1; const Copy& copy : copies_) {
            text += format("{} {} {} @!%p0 bra SKIP{};", with(*copy.condition, "%p0"),
                           with(*copy.from, "%r3"), with(*copy.to, "%r4"), slab);
            text += format("mad.wide.s32 %d2, %r3, {}, %d0; ld.{}.{} {}, [%d2];", element_.bytes, space,
                           element_.type, element_.registers);
            text +=
                format("mad.wide.u32 %d2, %r4, {}, %d0; st.{}.{} [%d2+{}], {}; SKIP{}:\n", element_.bytes,
                       space, element_.type, slab * slabElements * element_.bytes, element_.registers, slab);
            ++slab;
        }
        return text;
    }

    Words model(Words memory, unsigned count) const {
        auto at = [&](size_t index) {
            return reinterpret_cast<char*>(memory.data()) + index * element_.bytes;
        };
        for (size_t slab = 1; const Copy& copy : copies_) {
            for (unsigned t = 0; t < count; ++t)
                if (copy.condition->model(t))
                    std::memcpy(at(slab * slabElements + copy.to->model(t)), at(copy.from->model(t)),
                                element_.bytes);
            ++slab;
        }
        return memory;
    }

    void check(CUfunction kernel) const {
        Words memory = sequence(words());
        for (uint32_t& word : memory)
            word *= 2654435761U;
        for (auto [width, height] : blocks)
            EXPECT_TRUE(runBlock(kernel, width, height, memory) == model(memory, width * height))
                << element_.type << " in a block of " << width << " by " << height;
    }

private:
    static constexpr size_t slabElements = 192;

    struct Copy {
        const Formula *condition, *from, *to;
    };

    Element element_;
    std::vector<Copy> copies_;
};

TEST_F(Access, GlobalMemoryTakesEveryPattern) {
    for (const Element& element : elements) {
        Copies copies(element);
        copies.check(
            kernelWith(std::string(threadNumber) + "mov.u64 %d0, %buffer;" + copies.code("global"), 0));
    }
}

TEST_F(Access, SharedMemoryTakesEveryPattern) {
    for (const Element& element : elements) {
        Copies copies(element);
        auto transfer = [&](const char* label, const char* move) {
            return format(R"(bar.sync 0; setp.ne.u32 %p0, %r0, 0; @%p0 bra {0}_DONE; mov.u64 %d4, 0;
                {0}: add.u64 %d5, %buffer, %d4; add.u64 %d6, %d0, %d4; {1}
                add.u64 %d4, %d4, 8; setp.lt.u64 %p0, %d4, {2}; @%p0 bra {0};
                {0}_DONE: bar.sync 0;)",
                          label, move, 4 * copies.words());
        };
        copies.check(kernelWith(std::string(threadNumber) + "mov.u64 %d0, staged;" +
                                    transfer("IN", "ld.global.u64 %d7, [%d5]; st.shared.u64 [%d6], %d7;") +
                                    copies.code("shared") +
                                    transfer("OUT", "ld.shared.u64 %d7, [%d6]; st.global.u64 [%d5], %d7;"),
                                0, format(".shared .align 8 .u32 staged[{}];", copies.words())));
    }
}

TEST_F(Access, OnlyActiveLanesNeedAlignedRecords) {
    // Every fourth thread passes four words on through shared memory, and adds one to each.
    for (const char* fourth : {"mov.u32 %r8, 3;", "mov.u32 %r8, %ctaid.x; add.u32 %r8, %r8, 3;"}) {
        CUfunction kernel = kernelWith(format(R"({} and.b32 %r8, %r8, %thread; setp.ne.u32 %p0, %r8, 0;
            mov.u32 %r0, staged; mad.lo.u32 %r0, %thread, 4, %r0;
            @!%p0 ld.global.v4.u32 {{%r1, %r2, %r3, %r4}}, [%own];
            @!%p0 st.shared.v4.u32 [%r0], {{%r1, %r2, %r3, %r4}};
            bar.sync 0; @%p0 ret; ld.shared.v4.u32 {{%r1, %r2, %r3, %r4}}, [%r0];
            add.u32 %r1, %r1, 1; add.u32 %r2, %r2, 1; add.u32 %r3, %r3, 1; add.u32 %r4, %r4, 1;
            st.global.v4.u32 [%own], {{%r1, %r2, %r3, %r4}};)",
                                              fourth),
                                       1, ".shared .align 16 .u32 staged[96];");
        EXPECT_EQ(run(kernel, {1, threads}, sequence(threads, 100)), sequence(threads, 101));
    }
}

/// A granule of memory at each end of a range of 4 GiB, with none between or around them.
class AccessAtEdges : public InContext {
protected:
    static constexpr size_t range = size_t{1} << 32;

    void SetUp() override {
        InContext::SetUp();
        reservation_ = get(cuMemAddressReserve, range + 2 * granule(), 0, 0, 0);
        start = reservation_ + granule();
        for (CUdeviceptr place : {start, start + range - granule()}) {
            Handle handle = create(granule());
            must(cuMemMap(place, granule(), 0, handle, 0));
            must(cuMemRelease(handle));
            must(allow(place, granule(), readWrite));
            must(cuMemsetD32(place, 0, granule() / 4));
        }
    }

    void TearDown() override {
        EXPECT_OK(cuCtxSynchronize());
        for (CUdeviceptr place : {start, start + range - granule()})
            EXPECT_OK(cuMemUnmap(place, granule()));
        EXPECT_OK(cuMemAddressFree(reservation_, range + 2 * granule()));
        InContext::TearDown();
    }

    CUdeviceptr start = 0;

private:
    CUdeviceptr reservation_ = 0;
};

TEST_F(AccessAtEdges, AnIndexWrapsInTheMiddleOfAWarp) {
    constexpr auto addTo = "add.u64 %d0, %d0, %buffer; ld.global.u32 %r1, [%d0]; add.u32 %r1, %r1, %thread; "
                           "st.global.u32 [%d0], %r1;";
    auto wrapping = [&](const char* type, uint32_t first) {
        return kernelWith(
            format("mov.u32 %r9, %ctaid.x; mad.lo.u32 %r0, %thread, 4, {}; add.u32 %r0, %r0, %r9;"
                   "cvt.{}64.{}32 %d0, %r0; {}",
                   first, type, type, addTo),
            0);
    };
    ASSERT_OK(launch(wrapping("u", -4U * 3), {1, 32}, start));
    ASSERT_OK(launch(wrapping("s", (1U << 31) - 4 * 3), {1, 32}, start + range / 2));
    EXPECT_THAT(download(start + range - 16, 4), testing::ElementsAre(0, 0, 2, 4));
    EXPECT_THAT(download(start, 3), testing::ElementsAre(6, 8, 10));
}

TEST_F(AccessAtEdges, NothingIsTouchedForLanesThatAreNotActive) {
    // Threads 5 to 20 take every second word, so only they are within a granule that starts or ends there.
    CUfunction kernel = kernelWith(R"(mov.u32 %r9, %ctaid.x; add.u32 %r0, %r9, 20;
        setp.lt.u32 %p0, %thread, 5; setp.gt.or.u32 %p0, %thread, %r0, %p0; @%p0 ret;
        ld.global.u32 %r1, [%own]; add.u32 %r1, %r1, %thread; st.global.u32 [%own], %r1;)",
                                   2);
    ASSERT_OK(launch(kernel, {1, 64}, start - 8 * 5));
    ASSERT_OK(launch(kernel, {1, 64}, start + granule() - 4 - 8 * 20));
    EXPECT_THAT(download(start, 3), testing::ElementsAre(5, 0, 6));
    EXPECT_THAT(download(start + granule() - 12, 3), testing::ElementsAre(19, 0, 20));
}

TEST_F(Access, LocalArraysKeepBytesAndWordsOfEachThreadApart) {
    CUfunction kernel = kernelWith(R"(.local .align 8 .b8 array[32];
        mov.u32 %r9, %ctaid.x; mov.u64 %d0, array; cvt.u64.u32 %d1, %thread; mul.lo.u64 %d1, %d1, 0x100000001;
        st.local.v2.u32 [%d0], {0, 0}; st.local.u64 [%d0+8], %d1;
        and.b32 %r0, %thread, 3; mad.wide.u32 %d2, %r0, 1, %d0; st.local.u8 [%d2+4], 7;
        mad.wide.u32 %d2, %r9, 4, %d0; ld.local.u32 %r1, [%d2+4]; ld.local.u16 %r2, [%d2+12];
        st.global.v2.u32 [%own], {%r1, %r2};)",
                                   2);
    Words expected;
    for (unsigned t = 0; t < threads; ++t)
        expected.insert(expected.end(), {7U << 8 * (t % 4), t});
    EXPECT_EQ(run(kernel, {1, threads}, Words(2 * threads)), expected);
}

TEST_F(Access, AVoteCountsThoughItsResultIsUnused) {
    CUfunction kernel =
        kernelWith(R"(setp.ne.u32 %p1, %thread, 50; setp.ge.u32 %p0, %thread, 32; @%p0 bra OTHERS;
        barrier.red.popc.u32 %r1, 0, %p1; st.global.u32 [%own], %r1; ret;
        OTHERS: st.global.u32 [%own], 1; barrier.red.popc.u32 %r1, 0, %p1; st.global.u32 [%own], 2;)",
                   1);
    Words expected(threads, 2);
    std::fill_n(expected.begin(), 32, threads - 1);
    EXPECT_EQ(run(kernel, {1, threads}, Words(threads)), expected);
}

TEST_F(Access, WarpsExchangeValuesAtDifferentBarrierInstructions) {
    // Each warp runs its own copy of the loop. Each round passes values on by one warp, and counts a vote.
    std::string body =
        "mov.u32 %r0, %thread; mov.u32 %r1, 0; mov.u32 %r2, ring; mad.lo.u32 %r3, %thread, 4, %r2;"
        "add.u32 %r4, %thread, 32; rem.u32 %r4, %r4, 96; mad.lo.u32 %r4, %r4, 4, %r2; shr.u32 %r5, %thread, "
        "5;"
        "mov.u32 %r7, 0; setp.eq.u32 %p0, %r5, 1; @%p0 bra B; ";
    for (const char* label : {"A", "B"})
        body += format(
            R"({0}: st.shared.u32 [%r3], %r0; setp.lt.u32 %p1, %r0, 40; barrier.red.popc.u32 %r6, 0, %p1;
            ld.shared.u32 %r0, [%r4]; add.u32 %r1, %r1, %r6; barrier.sync 0;
            add.u32 %r7, %r7, 1; setp.lt.u32 %p1, %r7, 2; @%p1 bra {0}; bra END;)",
            label);
    Words expected;
    for (unsigned t = 0; t < threads; ++t)
        expected.insert(expected.end(), {(t + 64) % threads, 80});
    CUfunction kernel =
        kernelWith(body + "END: st.global.v2.u32 [%own], {%r0, %r1};", 2, ".shared .u32 ring[96];");
    EXPECT_EQ(run(kernel, {1, threads}, Words(2 * threads)), expected);
}

} // namespace
