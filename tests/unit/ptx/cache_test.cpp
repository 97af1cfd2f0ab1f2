#include "ptx/cache/disk_cache.h"
#include "ptx/cache/entries.h"
#include "support/parallel.h"

#include <gmock/gmock.h>
#include <unistd.h>

#include <fstream>

namespace heddle::ptx {
namespace {

namespace fs = std::filesystem;

constexpr uint64_t roomy = 1 << 30;

struct Cache : testing::Test {
    ~Cache() override { fs::remove_all(folder); }

    static void age(const fs::path& file, int hours) {
        fs::last_write_time(file, fs::file_time_type::clock::now() - std::chrono::hours(hours));
    }

    fs::path folder = fs::temp_directory_path() / ("heddle-cache-test-" + std::to_string(getpid()));
};

TEST_F(Cache, KeepsValuesByKeyInAPrivateFolder) {
    DiskCache(folder, roomy).store("key", std::string("a\0b", 3));
    EXPECT_EQ(DiskCache(folder, roomy).find("key"), std::string("a\0b", 3));
    EXPECT_EQ(DiskCache(folder, roomy).find("other"), std::nullopt);
    EXPECT_EQ(fs::status(folder).permissions(), fs::perms::owner_all);
}

TEST_F(Cache, ADamagedEntryIsAMissAndCanBeReplaced) {
    DiskCache cache(folder, roomy);
    cache.store("key", "value");
    std::ofstream(cache.pathOf("key"), std::ios::app) << "more";
    EXPECT_EQ(cache.find("key"), std::nullopt);
    fs::resize_file(cache.pathOf("key"), 3);
    EXPECT_EQ(cache.find("key"), std::nullopt);
    cache.store("key", "again");
    EXPECT_EQ(cache.find("key"), "again");
}

TEST_F(Cache, AFolderThatOthersCanWriteIsNotTrusted) {
    DiskCache(folder, roomy).store("key", "value");
    fs::permissions(folder, fs::perms::all);
    testing::internal::CaptureStderr();
    EXPECT_EQ(DiskCache(folder, roomy).find("key"), std::nullopt);
    EXPECT_THAT(testing::internal::GetCapturedStderr(), testing::HasSubstr("other users can write"));
}

TEST_F(Cache, PastItsLimitItDropsWhatWentUnusedForLongest) {
    DiskCache cache(folder, 10 * blockBytes);
    for (int key = 0; key < 10; ++key) {
        cache.store(std::to_string(key), "value");
        age(cache.pathOf(std::to_string(key)), 100 - key);
    }
    EXPECT_EQ(measureCache(folder).entries, 10);
    EXPECT_TRUE(cache.find("0"));
    cache.store("10", "value");
    for (int key = 0; key <= 10; ++key) // a tenth of the room is freed
        EXPECT_EQ(cache.find(std::to_string(key)).has_value(), key != 1 && key != 2) << key;
}

TEST_F(Cache, AnEntryThatCannotFitDisplacesNothing) {
    DiskCache cache(folder, 2 * blockBytes);
    cache.store("small", "value");
    cache.store("large", std::string(2 * blockBytes, 'x'));
    EXPECT_TRUE(cache.find("small"));
    EXPECT_FALSE(cache.find("large"));
}

TEST_F(Cache, TheLimitHoldsForAFolderThatWasNeverTallied) {
    for (int key = 0; key < 20; ++key)
        DiskCache(folder, roomy).store(std::to_string(key), "value");
    fs::remove(folder / tallyName);
    DiskCache(folder, 10 * blockBytes).store("key", "value");
    EXPECT_EQ(measureCache(folder).bytes, 9 * blockBytes);
}

TEST_F(Cache, WritersThatTrimAtOnceNeverGiveAWrongValue) {
    auto write = [&](size_t index) {
        DiskCache cache(folder, 20 * blockBytes);
        std::string key = std::to_string(index % 50);
        cache.store(key, "value " + key);
        EXPECT_THAT(cache.find(key), testing::AnyOf(std::nullopt, "value " + key));
    };
    forEachInParallel(400, write, 4);
    fs::remove(folder / tallyName); // the race may have cost it a few entries
    write(0);
    EXPECT_LE(measureCache(folder).entries, 20);
}

TEST_F(Cache, OnlyAbandonedDraftsAreRemoved) {
    DiskCache cache(folder, roomy);
    cache.store("key", "value");
    fs::copy(cache.pathOf("key"), folder / ".draft-1");
    fs::copy(cache.pathOf("key"), folder / ".draft-2");
    age(folder / ".draft-1", 2);
    EXPECT_EQ(trimCache(folder, roomy).entries, 1);
    EXPECT_FALSE(fs::exists(folder / ".draft-1"));
    EXPECT_TRUE(fs::exists(folder / ".draft-2"));
}

} // namespace
} // namespace heddle::ptx
