// Runs kernels/*.cl on the CPU device of the only OpenCL platform that the loader is shown.

#include "bench/runtime.h"
#include "support/file.h"
#include "support/text.h"

#include <CL/cl.h>

#include <stdexcept>

namespace heddle::bench {
namespace {

/// What the macros in a kernel stand for. Each of these helps some compiler with some kernel.
struct Spelling {
    const char* index; ///< INDEX
    bool hints;        ///< RESTRICT, UNROLL, NATIVE, and a required work-group size in KERNEL
    bool freeBlock;    ///< the runtime chooses the work-group size
};

std::vector<Spelling> spellings(const Workload& workload) {
    std::vector<Spelling> all;
    for (const char* index : {"int", "size_t"}) {
        for (bool hints : {false, true}) {
            all.push_back({index, hints, false});
            if (workload.anyBlock)
                all.push_back({index, hints, true});
        }
    }
    return all;
}

std::string preamble(const Spelling& spelling, Extent block) {
    constexpr const char* plain = "#define RESTRICT\n#define UNROLL\n#define NATIVE(function) function\n";
    constexpr const char* hinted = "#define RESTRICT restrict\n#define UNROLL _Pragma(\"unroll\")\n"
                                   "#define NATIVE(function) native_##function\n";
    std::string size = format("__attribute__((reqd_work_group_size({}, {}, 1)))", block[0], block[1]);
    return format("{}#define INDEX {}\n#define KERNEL kernel {} void\n", spelling.hints ? hinted : plain,
                  spelling.index, spelling.hints && !spelling.freeBlock ? size : "");
}

void check(cl_int status) {
    if (status != CL_SUCCESS)
        throw std::runtime_error(format("OpenCL error {}", status));
}

/// Calls one of the clCreate functions, and owns the result.
template <class Handle, class Create, class... Arguments>
auto make(cl_int (*release)(Handle), Create create, Arguments... arguments) {
    cl_int status = CL_SUCCESS;
    Handle handle = create(arguments..., &status);
    check(status);
    return std::shared_ptr<std::remove_pointer_t<Handle>>(handle, release);
}

cl_device_id findDevice() {
    cl_platform_id platform = nullptr;
    cl_device_id device = nullptr;
    check(clGetPlatformIDs(1, &platform, nullptr));
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, nullptr));
    return device;
}

class OpenClJob : public Job {
public:
    OpenClJob(const std::string& kernel, const Workload& workload, const Spelling& spelling)
        : workload_(workload), freeBlock_(spelling.freeBlock) {
        cl_device_id device = findDevice();
        auto context = make(clReleaseContext, clCreateContext, nullptr, 1U, &device, nullptr, nullptr);
        queue_ =
            make(clReleaseCommandQueue, clCreateCommandQueueWithProperties, context.get(), device, nullptr);

        std::string source = preamble(spelling, workload.block) +
                             File::open(format("{}/{}.cl", HEDDLE_BENCH_KERNELS, kernel)).read();
        const char* text = source.c_str();
        auto program = make(clReleaseProgram, clCreateProgramWithSource, context.get(), 1U, &text, nullptr);
        if (clBuildProgram(program.get(), 1, &device, "-cl-mad-enable -w", nullptr, nullptr) != CL_SUCCESS) {
            char log[16384] = "";
            clGetProgramBuildInfo(program.get(), device, CL_PROGRAM_BUILD_LOG, sizeof log, log, nullptr);
            throw std::runtime_error(format("{}.cl does not build: {}", kernel, log));
        }
        kernel_ = make(clReleaseKernel, clCreateKernel, program.get(), kernel.c_str());

        cl_uint position = 0;
        auto pass = [&]<class T>(T value) {
            check(clSetKernelArg(kernel_.get(), position++, sizeof(T), &value));
        };
        for (const Buffer& values : workload.buffers) {
            buffers_.push_back(make(clReleaseMemObject, clCreateBuffer, context.get(), CL_MEM_READ_WRITE,
                                    bytesOf(values).size(), nullptr));
            pass(buffers_.back().get());
        }
        for (const auto& scalar : workload.scalars)
            std::visit(pass, scalar);
    }

    void refill() override {
        for (size_t i = 0; i < buffers_.size(); ++i) {
            std::span values = bytesOf(workload_.buffers[i]);
            check(clEnqueueWriteBuffer(queue_.get(), buffers_[i].get(), CL_TRUE, 0, values.size_bytes(),
                                       values.data(), 0, nullptr, nullptr));
        }
    }

    void run(unsigned launches) override {
        cl_uint dimensions = workload_.threads[1] == 1 ? 1 : 2;
        for (unsigned i = 0; i < launches; ++i)
            check(clEnqueueNDRangeKernel(queue_.get(), kernel_.get(), dimensions, nullptr,
                                         workload_.threads.data(),
                                         freeBlock_ ? nullptr : workload_.block.data(), 0, nullptr, nullptr));
        check(clFinish(queue_.get()));
    }

    Buffer result() override {
        Buffer values = workload_.buffers.back();
        check(clEnqueueReadBuffer(queue_.get(), buffers_.back().get(), CL_TRUE, 0, bytesOf(values).size(),
                                  bytesOf(values).data(), 0, nullptr, nullptr));
        return values;
    }

private:
    const Workload& workload_;
    bool freeBlock_;
    std::shared_ptr<_cl_command_queue> queue_;
    std::shared_ptr<_cl_kernel> kernel_;
    std::vector<std::shared_ptr<_cl_mem>> buffers_;
};

} // namespace

std::string deviceName() {
    char name[256] = "";
    char driver[256] = "";
    check(clGetDeviceInfo(findDevice(), CL_DEVICE_NAME, sizeof name, name, nullptr));
    check(clGetDeviceInfo(findDevice(), CL_DRIVER_VERSION, sizeof driver, driver, nullptr));
    return format("{}, driver {}", name, driver);
}

std::vector<std::string> variants(const Workload& workload) {
    std::vector<std::string> names;
    for (const Spelling& spelling : spellings(workload))
        names.push_back(format("{}{}{}", spelling.index, spelling.hints ? ", hints" : "",
                               spelling.freeBlock ? ", own group size" : ""));
    return names;
}

std::unique_ptr<Job> prepare(const std::string& kernel, const Workload& workload, size_t variant) {
    return std::make_unique<OpenClJob>(kernel, workload, spellings(workload).at(variant));
}

} // namespace heddle::bench
