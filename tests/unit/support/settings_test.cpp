#include "support/settings.h"

#include <gmock/gmock.h>

#include <map>

namespace heddle {
namespace {

Settings settingsOf(const std::map<std::string, std::string>& environment) {
    return Settings::read([&](const char* name) {
        auto found = environment.find(name);
        return found == environment.end() ? nullptr : found->second.c_str();
    });
}

TEST(Settings, EmptyVariablesLeaveTheDefaults) {
    Settings read = settingsOf({{"HEDDLE_DEVICE", ""}, {"HEDDLE_CPU_THREADS", ""}});
    EXPECT_EQ(read.device, DeviceChoice::Auto);
    EXPECT_EQ(read.cpuThreads, std::nullopt);
    EXPECT_EQ(read.computeCapability, 86U);
}

TEST(Settings, ComputeCapabilityMayHaveADot) {
    EXPECT_EQ(settingsOf({{"HEDDLE_COMPUTE_CAPABILITY", "7.5"}}).computeCapability, 75U);
    EXPECT_EQ(settingsOf({{"HEDDLE_COMPUTE_CAPABILITY", "120"}}).computeCapability, 120U);
}

TEST(Settings, TheCacheFollowsTheMostSpecificVariable) {
    EXPECT_EQ(settingsOf({{"HOME", "/h"}}).cacheDirectory, "/h/.cache/heddle");
    EXPECT_EQ(settingsOf({{"HOME", "/h"}, {"XDG_CACHE_HOME", "/x"}}).cacheDirectory, "/x/heddle");
    EXPECT_EQ(settingsOf({{"XDG_CACHE_HOME", "/x"}, {"HEDDLE_CACHE_DIR", "/c"}}).cacheDirectory, "/c");
}

TEST(Settings, TheCacheSizeMayHaveAUnit) {
    EXPECT_EQ(settingsOf({{"HEDDLE_CACHE_SIZE", "0"}}).cacheBytes, 0U);
    EXPECT_EQ(settingsOf({{"HEDDLE_CACHE_SIZE", "12345"}}).cacheBytes, 12'345U);
    EXPECT_EQ(settingsOf({{"HEDDLE_CACHE_SIZE", "5G"}}).cacheBytes, 5'368'709'120U);
    for (const char* value : {"-1", "G", "1.5G", "5 G", "5GG", "99999999T"})
        EXPECT_THROW(settingsOf({{"HEDDLE_CACHE_SIZE", value}}), SettingError) << value;
}

TEST(Settings, ABadValueIsNamed) {
    for (const char* name :
         {"HEDDLE_DEVICE", "HEDDLE_COMPUTE_CAPABILITY", "HEDDLE_CPU_DEVICES", "HEDDLE_CPU_THREADS",
          "HEDDLE_CPU_FORM", "HEDDLE_CPU_LEVEL", "HEDDLE_CPU_MEMORY_PERCENT", "HEDDLE_HIP_VIRTUAL_MEMORY",
          "HEDDLE_COMPILE_TIMEOUT"})
        for (const char* value : {"0", "-1", "2x", "99999999999"})
            EXPECT_THAT(
                [&] { settingsOf({{name, value}}); },
                testing::ThrowsMessage<SettingError>(testing::HasSubstr(std::string(name) + "=" + value)));
}

} // namespace
} // namespace heddle
