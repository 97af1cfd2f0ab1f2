#pragma once

#include "device/cpu/cpu_device.h"
#include "device/cpu/kernel.h"
#include "harness.h"

namespace heddle::test {

/// A CPU device of its own, with a given number of workers.
struct Cpu {
    explicit Cpu(unsigned workers = 1)
        : device(std::move(device::cpu::openDevices(1, workers, 50).front())) {}

    template <Steps* Next>
    static device::cpu::CpuKernel kernel(bool polls = false) {
        return {warpEntry<Next>, resources(polls)};
    }

    template <Steps* Next>
    Words run(const Shape& shape, bool polls = false, uint32_t number = 0) const {
        return queue.run(kernel<Next>(polls), shape, number);
    }

    abi::Fault fault() const { return queue.status().fault; }

    std::unique_ptr<device::Device> device;
    Launcher queue{*device};
};

inline std::atomic_ref<uint32_t> flag(const Thread& thread, uint32_t index = 0) {
    return std::atomic_ref(thread.parameters.flags[index]);
}

} // namespace heddle::test
