// What runner.cpp needs from a runtime. cuda.cpp and opencl.cpp each provide it.
#pragma once

#include "bench/workload.h"

#include <memory>
#include <string>

namespace heddle::bench {

/// A compiled kernel with its arguments. Failures throw.
class Job {
public:
    virtual ~Job() = default;
    /// Gives the buffers the workload's values.
    virtual void refill() = 0;
    /// Launches this many times, and waits for the last.
    virtual void run(unsigned launches) = 0;
    virtual Buffer result() = 0;
};

std::string deviceName();

/// The ways to spell or launch this workload's kernel. The runtime is credited with the fastest.
std::vector<std::string> variants(const Workload& workload);

/// The workload must outlive the job.
std::unique_ptr<Job> prepare(const std::string& kernel, const Workload& workload, size_t variant);

} // namespace heddle::bench
