// cuLink*. What is and is not an error is as with nvlink.

#include "tests/linking/probe.h"

#include <cstring>

using testing::AllOf;
using testing::HasSubstr;

namespace {

class Link : public InContext {
protected:
    void SetUp() override {
        InContext::SetUp();
        start();
    }

    void TearDown() override {
        EXPECT_OK(cuLinkDestroy(state));
        InContext::TearDown();
    }

    void start() {
        if (state)
            must(cuLinkDestroy(state));
        values = {errors.data(), reinterpret_cast<void*>(errors.size()), nullptr};
        must(cuLinkCreate(options.size(), options.data(), values.data(), &state));
    }

    CUresult addBytes(CUjitInputType type, std::string bytes, const char* name = nullptr) const {
        return cuLinkAddData(state, type, bytes.data(), bytes.size(), name, 0, nullptr, nullptr);
    }
    CUresult addFile(CUjitInputType type, const std::string& path) const {
        return cuLinkAddFile(state, type, path.c_str(), 0, nullptr, nullptr);
    }
    void add(const std::string& body) const { must(addBytes(CU_JIT_INPUT_PTX, ptx(body) + '\0')); }

    std::string complete() const {
        void* image = nullptr;
        size_t size = 0;
        must(cuLinkComplete(state, &image, &size));
        return {static_cast<const char*>(image), size};
    }

    /// The log of a link of these two, which must fail.
    std::string refusal(const std::string& one, const std::string& other) {
        start();
        add(one);
        add(other);
        void* image = nullptr;
        EXPECT_EQ(cuLinkComplete(state, &image, nullptr), CUDA_ERROR_INVALID_PTX);
        return errors.data();
    }

    CUlinkState state = nullptr;
    std::array<char, 500> errors{};
    std::array<CUjit_option, 3> options{CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
                                        CU_JIT_WALL_TIME};
    std::array<void*, 3> values{};
};

std::string giving(const std::string& linkage, const std::string& name, const std::string& statements) {
    return linkage + " .func (.reg .u32 %v) " + name + "() {" + statements + " ret; }\n";
}

std::string callsLookUp() {
    return ".extern .func (.param .b32 value) lookUp(.param .b32 index);" + probe(R"(
        .param .b32 index, value;
        st.param.b32 [index], %thread;
        call (value), lookUp, (index);
        ld.param.b32 %r0, [value];
        st.u32 [%own], %r0;)");
}

TEST_F(Link, ResolvesNamesByLinkage) {
    add(R"(.extern .func (.reg .u32 %v) theirs();
           .extern .global .u32 exported[];
           .visible .global .u64 pointer = generic(exported) + 4;
           .global .u32 own = 1;
           .weak .global .u32 yielding = 2;
           .weak .global .u32 first = 3;
           .common .global .u32 pool[2];)" +
        giving("", "local", "ld.global.u32 %v, [own];") + giving(".weak", "replaced", "mov.u32 %v, 4;") +
        probe(R"(call (%r0), local;
                 call (%r1), theirs;
                 call (%r2), replaced;
                 ld.global.u32 %r3, [yielding];
                 ld.global.u32 %r4, [first];
                 ld.global.u64 %a0, [pointer];
                 ld.u32 %r5, [%a0];
                 ld.global.u32 %r6, [pool];
                 st.v4.u32 [%out], {%r0, %r1, %r2, %r3};
                 st.v4.u32 [%out + 16], {%r4, %r5, %r6, %r6};)"));
    add(R"(.visible .global .u32 exported[2] = {10, 20};
           .global .u32 own = 30;
           .visible .global .u32 yielding = 40;
           .weak .global .u32 first = 50;
           .common .global .u32 pool[6];)" +
        giving("", "local", "ld.global.u32 %v, [own]; st.global.u32 [pool], 70;") +
        giving(".visible", "theirs", "call (%v), local;") +
        giving(".visible", "replaced", "mov.u32 %v, 60;"));

    std::string image = complete();
    EXPECT_EQ(runProbe(image.data(), 1, 8), (Words{1, 30, 60, 40, 3, 20, 70, 70}));
    size_t bytes = 0;
    EXPECT_OK(cuModuleGetGlobal(nullptr, &bytes, get(cuModuleLoadData, image.data()), "pool"));
    EXPECT_EQ(bytes, 24) << "the largest common variable counts";
    float milliseconds = 0;
    std::memcpy(&milliseconds, static_cast<void*>(&values[2]), sizeof milliseconds);
    EXPECT_GT(milliseconds, 0);
}

TEST_F(Link, TakesEveryKindOfInput) {
    const std::pair<CUjitInputType, const char*> inputs[] = {{CU_JIT_INPUT_FATBINARY, "library.fatbin"},
                                                             {CU_JIT_INPUT_CUBIN, "library.cubin"},
                                                             {CU_JIT_INPUT_OBJECT, "library.o"},
                                                             {CU_JIT_INPUT_LIBRARY, "library.a"}};
    for (auto [type, name] : inputs) {
        SCOPED_TRACE(name);
        start();
        ASSERT_OK(addFile(type, pathOf(name))); // before what needs it
        add(callsLookUp());
        EXPECT_EQ(runProbe(complete().data(), 4, 4), (Words{102, 103, 105, 107}));
    }
}

TEST_F(Link, TakesEachMemberOfALibraryOnce) {
    ASSERT_OK(addFile(CU_JIT_INPUT_LIBRARY, pathOf("library.a")));
    ASSERT_OK(addBytes(CU_JIT_INPUT_LIBRARY, contentsOf("library.a")));
    CUdeviceptr out = upload({0});
    ASSERT_OK(launch(functionOf(get(cuModuleLoadData, complete().data()), "unneeded"), {}, out));
    EXPECT_EQ(download(out, 1), Words{~0U});
}

TEST_F(Link, TakesItsOwnResultAndKeepsEarlierOnes) {
    add(callsLookUp());
    ASSERT_OK(addBytes(CU_JIT_INPUT_OBJECT, contentsOf("library.o")));
    void* first = nullptr;
    ASSERT_OK(cuLinkComplete(state, &first, nullptr));
    add(".visible .global .u32 more;");
    std::string second = complete();
    EXPECT_EQ(runProbe(first, 1, 1), Words{102});

    start();
    ASSERT_OK(addBytes(CU_JIT_INPUT_CUBIN, second));
    add("// \x1c\n.extern .global .u32 more; .visible .global .u64 pointer = more;");
    EXPECT_EQ(get(cuModuleGetFunctionCount, get(cuModuleLoadData, complete().data())), 1);
}

TEST_F(Link, RefusesWhatDoesNotFit) {
    HEDDLES_OWN("its messages");
    std::string function = giving(".visible", "f", "");
    EXPECT_THAT(refusal(function, function), HasSubstr("'f' is defined twice"));
    EXPECT_THAT(refusal(".visible .global .u32 v;", ".visible .global .u32 v;"), HasSubstr("defined twice"));
    EXPECT_THAT(refusal(function, ".extern .func (.reg .u64 %v) f();"), HasSubstr("another signature"));
    EXPECT_THAT(refusal(function, ".extern .global .u32 f;"), HasSubstr("both a function and a variable"));
    EXPECT_THAT(refusal(".visible .global .u32 v;", ".extern .const .u32 v;"),
                HasSubstr("another state space"));
    EXPECT_THAT(refusal(".visible .global .u32 v;", ".extern .global .u64 v;"),
                HasSubstr("8 bytes here and 4"));
    EXPECT_THAT(refusal(".visible .global .u32 v;", ".common .global .u64 v;"),
                HasSubstr("8 bytes here and 4"));
    EXPECT_THAT(refusal(callsLookUp(), ".func (.param .b32 value) lookUp(.param .b32 index) { ret; }"),
                HasSubstr("undefined reference to 'lookUp' in 'probe'"));
    EXPECT_THAT(refusal(".extern .global .u32 v;" + probe("st.global.u32 [v], 1;"), ".global .u32 v;"),
                HasSubstr("undefined reference to 'v'"));
}

TEST_F(Link, LetsUnreachedCodeUseAnyName) {
    add(".extern .func missing();" + giving(".visible", "unused", "call missing;") +
        probe("st.u32 [%own], 5;"));
    EXPECT_EQ(runProbe(complete().data(), 1, 1), Words{5});
}

TEST_F(Link, SurvivesBadInput) {
    EXPECT_EQ(addBytes(CU_JIT_INPUT_PTX, ptx("\nnonsense"), "first.ptx"), CUDA_ERROR_INVALID_PTX);
    EXPECT_EQ(addBytes(CU_JIT_INPUT_PTX, ptx(probe("frob;")), "second.ptx"), CUDA_ERROR_INVALID_PTX);
    EXPECT_THAT(errors.data(), AllOf(HasSubstr("line 5"), HasSubstr("first.ptx"), HasSubstr("second.ptx")));

    EXPECT_EQ(addBytes(CU_JIT_INPUT_OBJECT, ptx("")), CUDA_ERROR_INVALID_IMAGE);
    EXPECT_EQ(addBytes(CU_JIT_INPUT_LIBRARY, contentsOf("library.o")), CUDA_ERROR_INVALID_IMAGE);
    for (auto [type, name] : {std::pair(CU_JIT_INPUT_OBJECT, "library.o"),
                              {CU_JIT_INPUT_LIBRARY, "library.a"},
                              {CU_JIT_INPUT_FATBINARY, "library.fatbin"},
                              {CU_JIT_INPUT_CUBIN, "library.cubin"}})
        for (size_t length : {20, 100, 1000})
            EXPECT_EQ(addBytes(type, contentsOf(name).substr(0, length)), CUDA_ERROR_INVALID_IMAGE) << name;
    EXPECT_EQ(addFile(CU_JIT_INPUT_OBJECT, pathOf("unneeded.o")), CUDA_ERROR_NO_BINARY_FOR_GPU);
    EXPECT_EQ(addFile(CU_JIT_INPUT_PTX, pathOf("absent")), CUDA_ERROR_FILE_NOT_FOUND);
    EXPECT_EQ(addBytes(CU_JIT_INPUT_NVVM, "BC"), CUDA_ERROR_NOT_SUPPORTED);
    EXPECT_EQ(addBytes(CU_JIT_NUM_INPUT_TYPES, "?"), CUDA_ERROR_INVALID_VALUE);
    EXPECT_EQ(cuLinkAddData(state, CU_JIT_INPUT_PTX, nullptr, 1, "", 0, nullptr, nullptr),
              CUDA_ERROR_INVALID_VALUE);
    EXPECT_EQ(cuLinkComplete(state, nullptr, nullptr), CUDA_ERROR_INVALID_VALUE);
    EXPECT_EQ(get(cuModuleGetFunctionCount, get(cuModuleLoadData, complete().data())), 0);
}

/// As Numba does it. In each round a block takes what the next one wrote in the round before.
TEST_F(Link, SynchronisesGridsThroughTheDeviceRuntime) {
    add(R"(.extern .func (.param .b64 handle) cudaCGGetIntrinsicHandle(.param .b32 scope);
           .extern .func (.param .b32 error) cudaCGSynchronize(.param .b64 handle, .param .b32 flags);)" +
        probe(R"(.param .b32 number, error;
                 .param .b64 handle;
                 st.param.b32 [number], 1;
                 call (handle), cudaCGGetIntrinsicHandle, (number);
                 st.param.b32 [number], 0;
                 mov.u32 %r0, %ctaid.x;
                 mad.wide.u32 %a0, %r0, 256, %own;
                 xor.b32 %r1, %r0, 1;
                 mad.wide.u32 %a1, %r1, 256, %own;
                 mov.u32 %r2, 0;
             again:
                 ld.u32 %r3, [%a1];
                 call (error), cudaCGSynchronize, (handle, number);
                 add.u32 %r3, %r3, 1000;
                 st.u32 [%a0], %r3;
                 call (error), cudaCGSynchronize, (handle, number);
                 add.u32 %r2, %r2, 1;
                 setp.lt.u32 %p, %r2, 3;
                 @%p bra again;)"));
    ASSERT_OK(addFile(CU_JIT_INPUT_LIBRARY, HEDDLE_DEVICE_RUNTIME));
    CUfunction function = functionOf(get(cuModuleLoadData, complete().data()), "probe");

    CUdeviceptr words = upload(sequence(128));
    void* arguments[] = {&words};
    ASSERT_OK(cuLaunchCooperativeKernel(function, 2, 1, 1, 64, 1, 1, 0, nullptr, arguments));
    EXPECT_EQ(download(words, 64), sequence(64, 3064));
    EXPECT_EQ(download(words + 256, 64), sequence(64, 3000));
}

} // namespace
