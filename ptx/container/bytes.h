// Bounds-checked reading of binary images.
#pragma once

#include "ptx/error.h"

#include <cstdint>
#include <cstring>
#include <string_view>

namespace heddle::ptx {

[[noreturn]] inline void damaged(const std::string& reason) {
    throw Error(Error::Kind::InvalidImage, "the device code image is damaged: " + reason);
}

[[noreturn]] inline void pastLimit(const std::string& what, uint64_t limit, const char* unit) {
    throw Error(Error::Kind::InvalidImage,
                what + " is past the limit of " + std::to_string(limit) + " " + unit);
}

inline std::string_view slice(std::string_view bytes, uint64_t offset, uint64_t size) {
    if (offset > bytes.size() || size > bytes.size() - offset)
        damaged("it ends too early");
    return bytes.substr(offset, size);
}

/// Reads a record from an address that need not be aligned.
template <class Record>
Record recordAt(const void* address) {
    Record record;
    std::memcpy(&record, address, sizeof record);
    return record;
}

template <class Record>
Record recordAt(std::string_view bytes, uint64_t offset) {
    return recordAt<Record>(slice(bytes, offset, sizeof(Record)).begin());
}

} // namespace heddle::ptx
