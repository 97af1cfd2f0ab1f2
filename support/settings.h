#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace heddle {

/// Set by `heddle run --check-memory`. It names a file that stays empty unless a fault is found.
inline constexpr const char* findingsVariable = "HEDDLE_CHECK_SPOOL";

enum class DeviceChoice { Auto, Hip, Cpu };

/// The HEDDLE_* environment variables. docs/settings.md describes them for users.
struct Settings {
    DeviceChoice device = DeviceChoice::Auto;
    std::filesystem::path cacheDirectory;    ///< empty if the environment names no home for it
    uint64_t cacheBytes = uint64_t{4} << 30; ///< its limit; 0 keeps nothing
    unsigned compileSeconds = 3600;          ///< for one kernel
    std::vector<std::string> logTopics;
    std::filesystem::path callsFile;    ///< empty unless the outcomes of calls are wanted
    std::filesystem::path findingsFile; ///< empty unless memory accesses are checked
    unsigned computeCapability = 86;    ///< major * 10 + minor
    unsigned cpuDevices = 1;
    unsigned cpuMemoryPercent = 50; ///< of the machine's, for all CPU devices together
    std::optional<unsigned> cpuThreads;
    std::optional<std::string> cpuLevel; ///< x86-64-v2, -v3 or -v4, to use less than the host has
    bool cpuFastForms = true;
    bool hipVirtualMemory = true;
    bool eagerLoading = false; ///< from CUDA_MODULE_LOADING

    bool logs(std::string_view topic) const;

    /// Throws SettingError for a value that makes no sense. An empty variable counts as unset.
    static Settings read(const std::function<const char*(const char*)>& variable);
};

class SettingError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// This process's settings, read on first use. Throws SettingError.
const Settings& settings();

} // namespace heddle
