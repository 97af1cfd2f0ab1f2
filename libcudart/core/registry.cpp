#include "libcudart/core/registry.h"

#include "libcudart/core/devices.h"
#include "libcudart/core/driver.h"
#include "support/forever.h"

#include <pthread.h>

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <vector>

namespace heddle::runtime::registry {
namespace {

struct Entry {
    explicit Entry(const Symbol& registered) : symbol(registered) {}

    Symbol symbol;
    std::atomic<CUkernel> kernel = nullptr;
};

/// The linker gives an inline kernel one stand-in, which each binary that has the kernel registers. The
/// oldest entry counts, and the others are there for when its library is closed.
using Entries = std::multimap<const void*, Entry>;

struct Registry {
    std::shared_mutex mutex;
    Entries entries;
    std::map<CUkernel, const void*> hosts;
};

Registry& registry() {
    static Forever<Registry> instance;
    return *instance;
}

/// A forked child still registers and removes binaries, as it opens libraries and as it exits. The readers of
/// the moment are not among its threads, so it gets a new lock.
[[gnu::constructor]] void watchForks() {
    pthread_atfork([] { registry().mutex.lock_shared(); }, [] { registry().mutex.unlock_shared(); },
                   [] { std::construct_at(&registry().mutex); });
}

/// An entry lasts until its library is closed, which no program does while it uses the stand-in.
Entry* entryOf(const void* host) {
    std::shared_lock lock(registry().mutex);
    auto found = registry().entries.lower_bound(host);
    return found != registry().entries.end() && found->first == host ? &found->second : nullptr;
}

} // namespace

struct Binary {
    const void* image; ///< first, because the handle that nvcc's code gets is typed as a pointer to it
    std::vector<Entries::iterator> entries;
    std::mutex loading;
    CUlibrary library = nullptr;
};

namespace {

/// Programs name a managed variable by its address, not by where they keep that, so it is registered anew.
void shareManagedVariables(Binary& binary) {
    for (auto entry : std::vector(binary.entries)) {
        const Symbol& symbol = entry->second.symbol;
        if (symbol.kind != Symbol::Kind::Managed)
            continue;
        auto* address = static_cast<void**>(const_cast<void*>(entry->first));
        call(cuLibraryGetManaged, address, nullptr, binary.library, symbol.name);
        add(*address, symbol);
    }
}

} // namespace

Binary* add(const void* image) {
    return new Binary{image};
}

void remove(Binary* binary) {
    std::unique_ptr<Binary> owned(binary);
    std::unique_lock lock(registry().mutex);
    for (auto entry : binary->entries) {
        registry().hosts.erase(entry->second.kernel);
        registry().entries.erase(entry);
    }
    lock.unlock();
    if (binary->library)
        cuLibraryUnload(binary->library); // fails only once the process is exiting
}

void add(const void* host, const Symbol& symbol) {
    std::scoped_lock lock(registry().mutex);
    symbol.binary->entries.push_back(registry().entries.emplace(host, symbol));
}

std::optional<Symbol> find(const void* host) {
    Entry* entry = entryOf(host);
    return entry ? std::optional(entry->symbol) : std::nullopt;
}

CUlibrary load(Binary& binary) {
    std::scoped_lock lock(binary.loading);
    if (!binary.library) {
        devices::initialise();
        binary.library = get(cuLibraryLoadData, binary.image, nullptr, nullptr, 0U, nullptr, nullptr, 0U);
        shareManagedVariables(binary);
    }
    return binary.library;
}

CUfunction function(const void* func) {
    require(func != nullptr, cudaErrorInvalidDeviceFunction, "the kernel is null");
    Entry* entry = entryOf(func);
    if (!entry)
        return as<CUfunction>(func);
    if (!entry->kernel) {
        const Symbol& symbol = entry->symbol;
        require(symbol.kind == Symbol::Kind::Kernel, cudaErrorInvalidDeviceFunction, "that is no kernel");
        CUkernel kernel = get(cuLibraryGetKernel, load(*symbol.binary), symbol.name);
        std::scoped_lock lock(registry().mutex);
        registry().hosts[kernel] = func;
        entry->kernel = kernel;
    }
    return as<CUfunction>(entry->kernel.load());
}

const void* hostOf(CUkernel kernel) {
    std::shared_lock lock(registry().mutex);
    auto found = registry().hosts.find(kernel);
    return found == registry().hosts.end() ? nullptr : found->second;
}

void* Range::part(size_t offset, size_t count) const {
    require(offset <= bytes && count <= bytes - offset, "the range goes past the end of the variable");
    return as<void*>(address + offset);
}

Range variable(const void* host) {
    std::optional<Symbol> symbol = find(host);
    if (!symbol || (symbol->kind != Symbol::Kind::Variable && symbol->kind != Symbol::Kind::Managed))
        fail(cudaErrorInvalidSymbol, "the address is not that of a device variable");
    Range range{};
    call(symbol->kind == Symbol::Kind::Managed ? cuLibraryGetManaged : cuLibraryGetGlobal, &range.address,
         &range.bytes, load(*symbol->binary), symbol->name);
    return range;
}

} // namespace heddle::runtime::registry
