#pragma once

/// Counts how often each of the 256 values occurs. Returns CUDA's error, or 0.
extern "C" int histogram(const unsigned char* bytes, unsigned size, unsigned* counts);
