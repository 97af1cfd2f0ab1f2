#include "libcuda/core/variables.h"

#include "libcuda/core/context.h"
#include "libcuda/core/driver.h"
#include "libcuda/core/memcheck/ledger.h"
#include "libcuda/core/transfer.h"
#include "support/bits.h"
#include "support/text.h"

#include <cstring>

namespace heddle::cuda {
namespace {

bool hasInitialiser(const ptx::Variable& variable) {
    return !variable.initialBytes.empty() || !variable.relocations.empty();
}

void relocate(std::byte* bytes, const ptx::Variable::Relocation& relocation,
              std::span<const Address> addresses) {
    Address value = addresses[relocation.variable] + relocation.addend;
    if (relocation.byte)
        bytes[relocation.offset] = static_cast<std::byte>(value >> (8 * *relocation.byte));
    else
        std::memcpy(bytes + relocation.offset, &value, sizeof value);
}

void initialise(std::byte* bytes, const ptx::Variable& variable, std::span<const Address> addresses) {
    std::memcpy(bytes, variable.initialBytes.data(), variable.initialBytes.size());
    for (const auto& relocation : variable.relocations)
        relocate(bytes, relocation, addresses);
}

} // namespace

VariableBlock::VariableBlock(const ptx::Module& module, Device& device, Allocation::Description description,
                             uint64_t reservedBytes)
    : variables_(module.variables()), addresses_(variables_.size()) {
    // Variables with initialisers come first, so that one copy and one fill set up the whole block.
    std::vector<size_t> order;
    for (bool initialised : {true, false})
        for (size_t index = 0; index < variables_.size(); ++index)
            if (variables_[index].managed == (description.kind == Allocation::Kind::Managed) &&
                hasInitialiser(variables_[index]) == initialised)
                order.push_back(index);

    description.holdsVariables = true;
    description.size = reservedBytes;
    for (size_t index : order)
        description.size = multiplyAdd(
            1, description.size, memcheck::withRedZone(variables_[index].size) + variables_[index].alignment);
    if (description.size == 0)
        return;
    allocation_ = addressSpace().add(device, description);

    initialisedBytes_ = reservedBytes;
    Address next = allocation_->address() + reservedBytes;
    for (size_t index : order) {
        addresses_[index] = alignUp(next, variables_[index].alignment);
        next = addresses_[index] + memcheck::withRedZone(variables_[index].size);
        if (memcheck::isOn())
            memcheck::ledger().addPart({.start = addresses_[index],
                                        .bytes = variables_[index].size,
                                        .name = "the variable " + demangle(variables_[index].name),
                                        .isWritable = !variables_[index].constant});
        if (hasInitialiser(variables_[index]))
            initialisedBytes_ = next - allocation_->address();
    }
}

VariableBlock::~VariableBlock() {
    if (allocation_)
        addressSpace().remove(*allocation_);
}

ManagedVariables::ManagedVariables(const ptx::Module& module)
    : VariableBlock(module, driver::deviceAt(0), {.kind = Allocation::Kind::Managed}, 0) {
    if (!allocation_)
        return;
    std::memset(reinterpret_cast<void*>(allocation_->address()), 0, allocation_->size());
    for (size_t index = 0; index < variables_.size(); ++index)
        if (variables_[index].managed)
            initialise(reinterpret_cast<std::byte*>(addresses_[index]), variables_[index], addresses_);
}

void ManagedVariables::link(std::span<const Address> addresses) {
    std::call_once(linked_, [&] {
        for (size_t index = 0; index < variables_.size(); ++index)
            for (const auto& relocation : variables_[index].relocations)
                if (variables_[index].managed && !variables_[relocation.variable].managed)
                    relocate(reinterpret_cast<std::byte*>(addresses_[index]), relocation, addresses);
    });
}

DeviceVariables::DeviceVariables(const ptx::Module& module, ManagedVariables& managed, Context& context)
    : VariableBlock(module, context.device(), {.context = context.handle()},
                    module.variables().size() * sizeof(Address)) {
    if (!allocation_)
        return;
    for (size_t index = 0; index < variables_.size(); ++index)
        if (variables_[index].managed)
            addresses_[index] = managed.addresses()[index];
    managed.link(addresses_);

    std::vector<std::byte> image(initialisedBytes_);
    std::memcpy(image.data(), addresses_.data(), addresses_.size() * sizeof(Address));
    for (size_t index = 0; index < variables_.size(); ++index)
        if (!variables_[index].managed && hasInitialiser(variables_[index]))
            initialise(image.data() + (addresses_[index] - table()), variables_[index], addresses_);

    auto stream = context.streams().service();
    fill(*stream, {.to = table() + image.size(), .rowElements = allocation_->size() - image.size()},
         Mode::Asynchronous);
    copy(*stream, {CU_MEMORYTYPE_DEVICE, table()}, {CU_MEMORYTYPE_HOST, addressOf(image.data())},
         {image.size()}, Mode::Synchronous);
}

} // namespace heddle::cuda
