#pragma once

#include <cstdint>
#include <string>

namespace heddle::shim {

/// NVIDIA's library behind a shim: the copy that the program would have loaded without Heddle.
class Original {
public:
    /// Loads it for good. If that fails, it says so on stderr, and has no functions.
    explicit Original(std::string soname);

    /// Null for a function that this version lacks, which is named on stderr.
    void* find(const char* name) const;

    /// Gives `failure` if there is no such function.
    template <class Result, class... Arguments>
    Result call(const char* name, Result failure, Arguments... arguments) const {
        auto* function = reinterpret_cast<Result (*)(Arguments...)>(find(name));
        return function ? function(arguments...) : failure;
    }

private:
    std::string soname_;
    void* library_;
};

} // namespace heddle::shim

#define HEDDLE_EXPORT extern "C" [[gnu::visibility("default")]]

/// Exports a function that is left to the original. All of them take only integers and pointers, and x86-64
/// lets a caller pass more of those than a function has, so one signature serves for all.
#define HEDDLE_FORWARD(original, failure, name)                                                              \
    HEDDLE_EXPORT intptr_t name(void* a, void* b, void* c, void* d, void* e, void* f, void* g, void* h,      \
                                void* i, void* j, void* k, void* l) {                                        \
        return (original).call(#name, static_cast<intptr_t>(failure), a, b, c, d, e, f, g, h, i, j, k, l);   \
    }
