#include "histogram.h"

#include <cstdio>
#include <vector>

int main() {
    std::vector<unsigned char> bytes;
    std::vector<unsigned> expected;
    for (unsigned value = 0; value < 256; ++value) {
        bytes.insert(bytes.end(), 3 * value, value);
        expected.push_back(3 * value);
    }

    std::vector<unsigned> counts(256);
    int error = histogram(bytes.data(), bytes.size(), counts.data());
    std::printf("CUDA's result is %d, and the counts are %s\n", error,
                counts == expected ? "right" : "wrong");
    return error == 0 && counts == expected ? 0 : 1;
}
