#pragma once

#include "libcuda/core/device.h"

#include <atomic>
#include <map>
#include <shared_mutex>

namespace heddle::cuda {

using device::Address;

inline Address addressOf(const void* pointer) {
    return reinterpret_cast<Address>(pointer);
}

class Hints;
class SharedPage;
class Stream;

/// Whether the process has memory throughout this range, and none of it is claimed in the AddressSpace.
bool isMapped(Address address, uint64_t bytes);

/// A range of memory that the driver knows about.
class Allocation : public std::enable_shared_from_this<Allocation> {
public:
    enum class Kind { Device, Pinned, Registered, Managed };

    struct Description {
        Kind kind = Kind::Device;
        uint64_t size = 0;
        CUcontext context = nullptr; ///< null for managed variables, which all contexts share
        unsigned flags = 0;          ///< those of the call that made it
        bool holdsVariables = false; ///< if so it belongs to a module, and nothing else frees it
        bool isMapping = false;      ///< if so a copy may run on into the next mapping
    };

    /// What it is a part of.
    struct Provenance {
        Address rangeStart = 0;
        uint64_t rangeBytes = 0, blockId = 0;
        unsigned handleTypes = 0;
        CUmemoryPool pool = nullptr;
    };

    /// Allocates the memory or, for Kind::Registered, maps the caller's at `host`.
    Allocation(Device& device, const Description& description, void* host = nullptr);
    Allocation(const Allocation&) = delete;
    Allocation& operator=(const Allocation&) = delete;
    virtual ~Allocation() = default;

    Device& device() const { return device_; }
    const Description& description() const { return description_; }
    Kind kind() const { return description_.kind; }
    uint64_t size() const { return description_.size; }
    uint64_t id() const { return id_; }
    /// Whether it is pinned or registered.
    bool isHostMemory() const { return kind() == Kind::Pinned || kind() == Kind::Registered; }

    /// As kernels see it.
    Address address() const { return address_; }
    /// As the host sees it, which may differ for registered memory; 0 for device memory.
    Address hostAddress() const { return hostAddress_; }
    /// How far into the allocation an address of either kind is.
    uint64_t offsetOf(Address inside) const;
    Address toDevice(Address inside) const { return address_ + offsetOf(inside); }

    /// Null unless this is one whole allocation of the device's.
    const device::Memory* memory() const { return memory_.get(); }
    virtual Provenance provenance() const { return {address_, size(), id_}; }
    /// A null device is the host.
    virtual CUmemAccess_flags accessOf(Device*) { return CU_MEM_ACCESS_FLAGS_PROT_READWRITE; }
    /// The program frees this address, after a stream's work or, with no stream, at once.
    virtual void free(Address start, Stream* stream);

    std::atomic<bool> synchronousOperations = false; ///< CU_POINTER_ATTRIBUTE_SYNC_MEMOPS
    /// The most that any location may do, which is what copies and fills may do.
    std::atomic<CUmemAccess_flags> widestAccess = CU_MEM_ACCESS_FLAGS_PROT_READWRITE;
    // Each is made when first needed, by its own header's functions.
    std::shared_ptr<Hints> hints;
    std::shared_ptr<SharedPage> published; ///< see shared_memory.h

protected:
    /// For memory that something else provides. Unless it is device memory, the host has the same address.
    Allocation(Device& device, const Description& description, Address address);

    void requireStart(Address address) const;
    /// Takes it out of the address space, and keeps it until no work can be using it.
    void withdraw(Stream* stream);

private:
    Device& device_;
    Description description_;
    uint64_t id_;
    std::unique_ptr<device::Memory> memory_;
    Address address_, hostAddress_;
};

/// The process's allocations, by address. No queued work may still use one that is removed.
class AddressSpace {
    struct Unclaim {
        Address start;
        void operator()(AddressSpace* space) const;
    };

public:
    /// While it lives, addresses in its range that are in no allocation do not pass for host memory.
    using Claim = std::unique_ptr<AddressSpace, Unclaim>;

    /// Fails for registered memory that overlaps a known range.
    std::shared_ptr<Allocation> add(Device& device, const Allocation::Description& description,
                                    void* host = nullptr);
    void insert(const std::shared_ptr<Allocation>& allocation);
    /// Returns whether it was there. Work that is queued may go on using one that is freed in a stream's
    /// order.
    bool remove(const Allocation& allocation, bool isInStreamOrder = false);
    void removeAllOf(CUcontext context);

    /// The allocation that holds this device or host address, or null.
    std::shared_ptr<Allocation> find(Address address);
    /// The allocation that holds the whole of this range, or the first of a run of mappings that do.
    std::shared_ptr<Allocation> holding(Address address, uint64_t bytes,
                                        CUmemAccess_flags needed = CU_MEM_ACCESS_FLAGS_PROT_NONE);
    /// The last that starts at or before the address, and the first after it.
    std::vector<std::shared_ptr<Allocation>> around(Address address);
    bool overlaps(Address address, uint64_t bytes);

    Claim claim(Address start, uint64_t bytes);
    bool anyClaimed(Address address, uint64_t bytes);

private:
    std::mutex registrationMutex_; ///< makes checking and mapping a range one step
    std::shared_mutex mutex_;
    std::map<Address, std::shared_ptr<Allocation>> starts_;
    std::map<Address, Address> claims_; ///< from start to end
};

AddressSpace& addressSpace();

} // namespace heddle::cuda
