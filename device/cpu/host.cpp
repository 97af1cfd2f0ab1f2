#include "device/cpu/host.h"

#include "device/discovery.h"
#include "support/settings.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

namespace heddle::device {
namespace {

/// The rest of the first line that starts with `key`, without the separator; empty if there is none.
std::string field(const char* file, std::string_view key) {
    std::ifstream lines(file);
    for (std::string line; std::getline(lines, line);) {
        if (line.starts_with(key))
            return line.substr(std::min(line.find_first_not_of(" \t:", key.size()), line.size()));
    }
    return {};
}

uint64_t numberField(const char* file, std::string_view key) {
    return std::strtoull(field(file, key).c_str(), nullptr, 10);
}

uint64_t controlGroupLimit() {
    uint64_t least = UINT64_MAX;
    auto consider = [&](const std::filesystem::path& file) {
        if (uint64_t limit = 0; std::ifstream(file) >> limit)
            least = std::min(least, limit);
    };
    std::filesystem::path group = "/sys/fs/cgroup";
    consider(group / "memory/memory.limit_in_bytes");
    consider(group / "memory.max");
    for (const auto& part : std::filesystem::path(field("/proc/self/cgroup", "0:")).relative_path()) {
        group /= part;
        consider(group / "memory.max");
    }
    return least;
}

const char* hostLevel() {
    __builtin_cpu_init();
    if (__builtin_cpu_supports("x86-64-v4"))
        return "x86-64-v4";
    return __builtin_cpu_supports("x86-64-v3") ? "x86-64-v3" : "x86-64-v2";
}

} // namespace

abi::Target hostTarget() {
    std::string level = hostLevel();
    return {abi::Target::Kind::Cpu, std::min(level, settings().cpuLevel.value_or(level)),
            settings().cpuFastForms ? abi::CpuForm::Any : abi::CpuForm::General,
            !settings().findingsFile.empty()};
}

MemoryUsage cpu::hostMemory() {
    uint64_t total = std::min(numberField("/proc/meminfo", "MemTotal") * 1024, controlGroupLimit());
    return {.freeBytes = std::min(numberField("/proc/meminfo", "MemAvailable") * 1024, total),
            .totalBytes = total};
}

std::string cpu::hostProcessorName() {
    return field("/proc/cpuinfo", "model name");
}

uint32_t cpu::hostClockKHz() {
    return numberField("/proc/cpuinfo", "cpu MHz") * 1000;
}

uint32_t cpu::hostCacheBytes() {
    return std::max({sysconf(_SC_LEVEL3_CACHE_SIZE), sysconf(_SC_LEVEL2_CACHE_SIZE), 0L});
}

} // namespace heddle::device
