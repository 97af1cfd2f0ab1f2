// Runs the code objects that Clang made of the kernels, through HIP.

#include "bench/runtime.h"
#include "support/text.h"

#include <hip/hip_runtime_api.h>

#include <stdexcept>

namespace heddle::bench {
namespace {

void check(hipError_t status) {
    if (status != hipSuccess)
        throw std::runtime_error(hipGetErrorName(status));
}

class HipJob : public Job {
public:
    HipJob(const std::string& kernel, const Workload& workload)
        : workload_(workload), buffers_(workload.buffers.size()), scalars_(workload.scalars) {
        const char* gpu = std::getenv("AMDSIM_TARGET");
        if (!gpu)
            throw std::runtime_error("this program runs under scripts/simulate");
        check(hipModuleLoad(&module_, format("{}/{}.{}.so", HEDDLE_BENCH_KERNELS, kernel, gpu).c_str()));
        check(hipModuleGetFunction(&function_, module_, kernel.c_str()));
        for (size_t i = 0; i < buffers_.size(); ++i) {
            check(hipMalloc(&buffers_[i], bytesOf(workload.buffers[i]).size()));
            parameters_.push_back(static_cast<void*>(&buffers_[i]));
        }
        for (auto& scalar : scalars_)
            std::visit([&](auto& value) { parameters_.push_back(&value); }, scalar);
    }

    ~HipJob() override {
        for (void* buffer : buffers_)
            std::ignore = hipFree(buffer);
        std::ignore = hipModuleUnload(module_);
    }

    void refill() override {
        for (size_t i = 0; i < buffers_.size(); ++i) {
            std::span values = bytesOf(workload_.buffers[i]);
            check(hipMemcpy(buffers_[i], values.data(), values.size(), hipMemcpyHostToDevice));
        }
    }

    void run(unsigned launches) override {
        auto [width, height] = workload_.block;
        for (unsigned i = 0; i < launches; ++i)
            check(hipModuleLaunchKernel(function_, workload_.threads[0] / width,
                                        workload_.threads[1] / height, 1, width, height, 1, 0, nullptr,
                                        parameters_.data(), nullptr));
        check(hipDeviceSynchronize());
    }

    Buffer result() override {
        Buffer values = workload_.buffers.back();
        check(hipMemcpy(bytesOf(values).data(), buffers_.back(), bytesOf(values).size(),
                        hipMemcpyDeviceToHost));
        return values;
    }

private:
    const Workload& workload_;
    hipModule_t module_ = nullptr;
    hipFunction_t function_ = nullptr;
    std::vector<void*> buffers_;
    decltype(Workload::scalars) scalars_;
    std::vector<void*> parameters_;
};

} // namespace

std::unique_ptr<Job> prepare(const std::string& kernel, const Workload& workload, size_t) {
    return std::make_unique<HipJob>(kernel, workload);
}

} // namespace heddle::bench
