// Hosts that have their own signal handlers, or their own LLVM.

#include "tests/guest/fixture.h"

#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>

namespace {

namespace fs = std::filesystem;

/// A host like a garbage collector: it mends faults in its own page, and passes on the others.
template <int number>
struct Collector {
    static inline struct sigaction earlier;
    static inline void* page;
    static inline volatile sig_atomic_t mended;

    static void install() {
        page = mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        struct sigaction action{};
        action.sa_sigaction = handle;
        action.sa_flags = SA_SIGINFO;
        sigaction(SIGSEGV, &action, &earlier);
    }
    static void remove() { sigaction(SIGSEGV, &earlier, nullptr); }

    static void handle(int signal, siginfo_t* info, void* context) {
        if (info->si_addr == page)
            mended = mprotect(page, 1, PROT_WRITE) == 0;
        else if (earlier.sa_flags & SA_SIGINFO)
            earlier.sa_sigaction(signal, info, context);
        else
            remove();
    }

    static bool hearsOfItsFaults() {
        mended = 0;
        mprotect(page, 1, PROT_NONE);
        *static_cast<volatile char*>(page) = 1;
        return mended;
    }
};

/// Only the CPU device's kernels raise signals. HIP 6 answers a bad address by ending the process.
void runKernels() {
    CHECK(kernelWorks());
    if (!onCpuDevice())
        return;
    CUcontext context = newContext();
    must(launch(loadAdd(), {}, CUdeviceptr{16}, 1U));
    CHECK(cuCtxSynchronize() == CUDA_ERROR_ILLEGAL_ADDRESS);
    must(cuCtxDestroy(context));
}

void crash() {
    std::fputs("about to crash", stderr);
    *static_cast<volatile char*>(mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) = 1;
}

TEST(Host, KeepsItsFaultsWheneverItsHandlersCame) {
    auto scenario = [] {
        using Early = Collector<0>;
        using Late = Collector<1>;
        Early::install();
        startCuda();
        runKernels();
        CHECK(Early::hearsOfItsFaults());

        for (int round = 0; round < 12; ++round) {
            Late::install();
            runKernels();
            CHECK(Late::hearsOfItsFaults() && Early::hearsOfItsFaults());
            Late::remove();
        }
        Late::install();
        runKernels();
        crash(); // every handler passes it on
    };
    IN_NEW_PROCESS(scenario, testing::KilledBySignal(SIGSEGV), "about to crash");
}

TEST(Host, ThatAddsACrashReporterDoesNotHearOfKernelsFaults) {
    auto scenario = [] {
        startCuda();
        runKernels();
        std::signal(SIGSEGV, [](int) { _exit(7); });
        runKernels();
        crash();
    };
    IN_NEW_PROCESS(scenario, testing::ExitedWithCode(7), "about to crash");
}

/// Gives the test's new process a folder, which holds its kernel cache.
class CompilingHost : public testing::Test {
protected:
    void SetUp() override { fs::remove_all(folder); }
    void TearDown() override { fs::remove_all(folder); }

    /// Each call needs the compiler, since no other module has this text.
    static void compileAndRun() {
        static int modules = 0;
        CUmodule module = loadModule(addKernel + std::string(++modules, '\n'));
        CUdeviceptr word = upload({1});
        must(launch(functionOf(module, "add"), {}, word, 2U));
        CHECK(download(word, 1) == Words{3});
    }
    void start() {
        setenv("HEDDLE_CACHE_DIR", (folder / "cache").c_str(), 1);
        setenv("HEDDLE_LOG", "compile", 1);
        startCuda();
    }

    /// The new process runs the fixture again, so it cannot be named for a process.
    fs::path folder = fs::absolute(onCpuDevice() ? "host-on-cpu" : "host-on-hip");
};

void reapEverything(int) {
    int saved = errno;
    while (waitpid(-1, nullptr, WNOHANG) > 0) {
    }
    errno = saved;
}

TEST_F(CompilingHost, MayDoAsItLikesWithChildren) {
    auto scenario = [&] {
        std::signal(SIGCHLD, SIG_IGN);
        start();
        compileAndRun();

        struct sigaction interrupting{};
        interrupting.sa_handler = reapEverything;
        sigaction(SIGCHLD, &interrupting, nullptr);
        compileAndRun();

        std::signal(SIGCHLD, SIG_DFL);
        pid_t own = fork();
        if (own == 0)
            _exit(7);
        compileAndRun();
        int status = 0;
        CHECK(wait(&status) == own && WEXITSTATUS(status) == 7);
        CHECK(wait(&status) == -1 && errno == ECHILD);
    };
    IN_NEW_PROCESS(scenario, succeeds, "(compiled in.*){3}");
}

bool isMapped(const fs::path& library) {
    std::string maps;
    std::getline(std::ifstream("/proc/self/maps"), maps, '\0');
    return maps.find(fs::canonical(library)) != std::string::npos;
}

/// Asks LLVM's C interface for an empty module's text.
bool works(void* llvm) {
    auto call = [&](const char* name, const void* argument) {
        return reinterpret_cast<void* (*)(const void*)>(dlsym(llvm, name))(argument);
    };
    void* module = call("LLVMModuleCreateWithName", "mine");
    std::unique_ptr<char, void (*)(void*)> text(static_cast<char*>(call("LLVMPrintModuleToString", module)),
                                                free);
    call("LLVMDisposeModule", module);
    return std::string_view(text.get()).starts_with("; ModuleID = 'mine'");
}

TEST_F(CompilingHost, MayHaveItsOwnLlvm) {
    auto scenario = [&] {
        // A compiler that looked where the host does would find no library in this file.
        fs::create_directory(folder);
        std::ofstream(folder / fs::canonical(HOSTS_LLVM).filename()) << "the host's own";
        setenv("LD_LIBRARY_PATH", folder.c_str(), 1);

        start();
        compileAndRun();
        CHECK(!isMapped(HOSTS_LLVM));

        void* llvm = dlopen(HOSTS_LLVM, RTLD_NOW | RTLD_GLOBAL);
        CHECK(llvm && works(llvm));
        compileAndRun();
        CHECK(works(llvm));
    };
    IN_NEW_PROCESS(scenario, succeeds, "(compiled in.*){2}");
}

TEST_F(CompilingHost, MayHaveLoadedItsLlvmFirst) {
    auto scenario = [&] {
        void* llvm = dlopen(HOSTS_LLVM, RTLD_NOW | RTLD_GLOBAL);
        CHECK(llvm && works(llvm));
        start();
        compileAndRun();
        CHECK(works(llvm));
    };
    IN_NEW_PROCESS(scenario, succeeds, "compiled in");
}

} // namespace
