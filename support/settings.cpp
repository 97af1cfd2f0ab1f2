#include "support/settings.h"

#include "support/forever.h"
#include "support/text.h"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <sstream>

namespace heddle {
namespace {

struct Variable {
    const char* name;
    std::string value;

    explicit operator bool() const { return !value.empty(); }
    [[noreturn]] void refuse(std::string_view expected) const {
        throw SettingError(format("{}={} is not valid: expected {}", name, value, expected));
    }
};

std::optional<unsigned> number(std::string_view text) {
    unsigned value = 0;
    auto [end, error] = std::from_chars(text.begin(), text.end(), value);
    return error == std::errc() && end == text.end() ? std::optional(value) : std::nullopt;
}

unsigned count(const Variable& variable, unsigned limit) {
    unsigned value = number(variable.value).value_or(0);
    if (value < 1 || value > limit)
        variable.refuse(format("a number from 1 to {}", limit));
    return value;
}

uint64_t byteCount(const Variable& variable) {
    std::string_view text = variable.value;
    uint64_t count = 0;
    auto [end, error] = std::from_chars(text.begin(), text.end(), count);
    constexpr std::string_view units[] = {"", "K", "M", "G", "T"};
    const auto* unit = std::ranges::find(units, std::string_view(end, text.end()));
    auto shift = 10 * (unit - units);
    if (error != std::errc() || unit == std::end(units) || count > (uint64_t{INT64_MAX} >> shift))
        variable.refuse("a number of bytes, which may end in K, M, G or T, such as 500M");
    return count << shift;
}

DeviceChoice deviceChoice(const Variable& variable) {
    if (variable.value == "auto")
        return DeviceChoice::Auto;
    if (variable.value == "hip")
        return DeviceChoice::Hip;
    if (variable.value == "cpu")
        return DeviceChoice::Cpu;
    variable.refuse("auto, hip or cpu");
}

unsigned computeCapability(const Variable& variable) {
    std::string digits = variable.value;
    if (digits.size() > 2 && digits[digits.size() - 2] == '.')
        digits.erase(digits.size() - 2, 1);
    unsigned value = number(digits).value_or(0);
    if (value < 30 || value > 129)
        variable.refuse("a compute capability from 3.0 to 12.9, such as 8.6");
    return value;
}

std::string cpuLevel(const Variable& variable) {
    if (variable.value != "x86-64-v2" && variable.value != "x86-64-v3" && variable.value != "x86-64-v4")
        variable.refuse("x86-64-v2, x86-64-v3 or x86-64-v4");
    return variable.value;
}

bool isFast(const Variable& variable) {
    if (variable.value != "fast" && variable.value != "general")
        variable.refuse("fast or general");
    return variable.value == "fast";
}

bool isOn(const Variable& variable) {
    if (variable.value != "on" && variable.value != "off")
        variable.refuse("on or off");
    return variable.value == "on";
}

} // namespace

Settings Settings::read(const std::function<const char*(const char*)>& variable) {
    auto get = [&](const char* name) {
        const char* value = variable(name);
        return Variable{name, value ? value : ""};
    };

    Settings result;
    if (auto v = get("HEDDLE_DEVICE"))
        result.device = deviceChoice(v);
    if (auto v = get("HEDDLE_COMPUTE_CAPABILITY"))
        result.computeCapability = heddle::computeCapability(v);
    if (auto v = get("HEDDLE_CACHE_SIZE"))
        result.cacheBytes = byteCount(v);
    if (auto v = get("HEDDLE_COMPILE_TIMEOUT"))
        result.compileSeconds = count(v, 1'000'000);
    if (auto v = get("HEDDLE_CPU_DEVICES"))
        result.cpuDevices = count(v, 16);
    if (auto v = get("HEDDLE_CPU_THREADS"))
        result.cpuThreads = count(v, 1024);
    if (auto v = get("HEDDLE_CPU_MEMORY_PERCENT"))
        result.cpuMemoryPercent = count(v, 100);
    if (auto v = get("HEDDLE_CPU_LEVEL"))
        result.cpuLevel = heddle::cpuLevel(v);
    if (auto v = get("HEDDLE_CPU_FORM"))
        result.cpuFastForms = isFast(v);
    if (auto v = get("HEDDLE_HIP_VIRTUAL_MEMORY"))
        result.hipVirtualMemory = isOn(v);

    result.eagerLoading = get("CUDA_MODULE_LOADING").value == "EAGER";
    result.findingsFile = get(findingsVariable).value;
    result.callsFile = get("HEDDLE_CALLS_FILE").value;
    std::istringstream topics(get("HEDDLE_LOG").value);
    for (std::string topic; std::getline(topics, topic, ',');)
        result.logTopics.push_back(topic);

    if (auto chosen = get("HEDDLE_CACHE_DIR"))
        result.cacheDirectory = chosen.value;
    else if (auto caches = get("XDG_CACHE_HOME"))
        result.cacheDirectory = std::filesystem::path(caches.value) / "heddle";
    else if (auto home = get("HOME"))
        result.cacheDirectory = std::filesystem::path(home.value) / ".cache/heddle";
    return result;
}

bool Settings::logs(std::string_view topic) const {
    return std::ranges::any_of(logTopics,
                               [&](const std::string& wanted) { return wanted == topic || wanted == "all"; });
}

const Settings& settings() {
    static Forever<Settings> instance(Settings::read(secure_getenv));
    return *instance;
}

} // namespace heddle
