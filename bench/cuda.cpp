// Runs the fatbins that nvcc made of kernels/*.cu, through the driver API.

#include "bench/runtime.h"
#include "support/text.h"

#include <cuda.h>

#include <stdexcept>

namespace heddle::bench {
namespace {

void check(CUresult result) {
    if (result != CUDA_SUCCESS)
        throw std::runtime_error(format("CUDA error {}", static_cast<int>(result)));
}

CUdevice openDevice() {
    CUdevice device = 0;
    CUcontext context = nullptr;
    check(cuInit(0));
    check(cuDeviceGet(&device, 0));
    check(cuDevicePrimaryCtxRetain(&context, device));
    check(cuCtxSetCurrent(context));
    return device;
}

class CudaJob : public Job {
public:
    CudaJob(const std::string& kernel, const Workload& workload)
        : workload_(workload), buffers_(workload.buffers.size()), scalars_(workload.scalars) {
        openDevice();
        check(cuModuleLoad(&module_, format("{}/{}.fatbin", HEDDLE_BENCH_KERNELS, kernel).c_str()));
        check(cuModuleGetFunction(&function_, module_, kernel.c_str()));
        for (size_t i = 0; i < buffers_.size(); ++i) {
            check(cuMemAlloc(&buffers_[i], bytesOf(workload.buffers[i]).size()));
            parameters_.push_back(&buffers_[i]);
        }
        for (auto& scalar : scalars_)
            std::visit([&](auto& value) { parameters_.push_back(&value); }, scalar);
    }

    ~CudaJob() override {
        for (CUdeviceptr buffer : buffers_)
            cuMemFree(buffer);
        cuModuleUnload(module_);
    }

    void refill() override {
        for (size_t i = 0; i < buffers_.size(); ++i) {
            std::span values = bytesOf(workload_.buffers[i]);
            check(cuMemcpyHtoD(buffers_[i], values.data(), values.size_bytes()));
        }
    }

    void run(unsigned launches) override {
        auto [width, height] = workload_.block;
        for (unsigned i = 0; i < launches; ++i)
            check(cuLaunchKernel(function_, workload_.threads[0] / width, workload_.threads[1] / height, 1,
                                 width, height, 1, 0, nullptr, parameters_.data(), nullptr));
        check(cuCtxSynchronize());
    }

    Buffer result() override {
        Buffer values = workload_.buffers.back();
        check(cuMemcpyDtoH(bytesOf(values).data(), buffers_.back(), bytesOf(values).size()));
        return values;
    }

private:
    const Workload& workload_;
    CUmodule module_ = nullptr;
    CUfunction function_ = nullptr;
    std::vector<CUdeviceptr> buffers_;
    decltype(Workload::scalars) scalars_;
    std::vector<void*> parameters_;
};

} // namespace

std::string deviceName() {
    char name[256];
    check(cuDeviceGetName(name, sizeof name, openDevice()));
    return name;
}

std::vector<std::string> variants(const Workload&) {
    return {"nvcc's defaults"};
}

std::unique_ptr<Job> prepare(const std::string& kernel, const Workload& workload, size_t) {
    return std::make_unique<CudaJob>(kernel, workload);
}

} // namespace heddle::bench
