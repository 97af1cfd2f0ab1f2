#pragma once

#include "device/cpu/job.h"

#include <variant>

namespace heddle::device::cpu {

/// A copy or a fill, cut into pieces of equal size whatever the length of its rows.
class Transfer final : public Job {
public:
    explicit Transfer(const Copy& copy, unsigned workers = 1);
    explicit Transfer(const Fill& fill, unsigned workers = 1);

    /// Whether doing it takes less time than handing it to a worker.
    bool small() const;
    void runWhole() const { run(0, bytes_); }

    bool work(Worker& worker) override;

private:
    Transfer(std::variant<Copy, Fill> what, uint64_t rowBytes, uint64_t rows, unsigned workers);
    void run(uint64_t begin, uint64_t end) const;

    std::variant<Copy, Fill> what_;
    uint64_t rowBytes_;
    uint64_t bytes_;
    unsigned workers_;
};

} // namespace heddle::device::cpu
