// What the fuzzers share. Input may be refused with a ptx::Error; any other end is a finding.
#pragma once

#include "ptx/error.h"

#include <cstddef>
#include <string_view>

// libFuzzer gives these their names.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size);
extern "C" size_t LLVMFuzzerMutate(char* data, size_t size, size_t capacity);
extern "C" size_t LLVMFuzzerCustomMutator(char* data, size_t size, size_t capacity, unsigned seed);
// NOLINTEND(readability-identifier-naming)

namespace heddle::fuzz {

/// Whether the reader took its input.
bool accepts(const auto& read) {
    try {
        read();
        return true;
    } catch (const ptx::Error&) {
        return false;
    }
}

} // namespace heddle::fuzz
