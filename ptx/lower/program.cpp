#include "ptx/lower/program.h"

#include "ptx/ir/builtins.h"
#include "ptx/limits.h"
#include "ptx/lower/system_calls.h"
#include "ptx/syntax/linkage.h"
#include "ptx/syntax/parser.h"
#include "support/bits.h"
#include "support/text.h"

#include <llvm/IR/Module.h>

namespace heddle::ptx {
namespace {

void collectFunctions(const Operand& operand, llvm::DenseSet<const Function*>& found) {
    if (operand.function)
        found.insert(operand.function);
    for (const Operand& element : operand.elements)
        collectFunctions(element, found);
}

} // namespace

void unsupported(Position position, const std::string& reason) {
    throw Error(Error::Kind::Unsupported, reason, position);
}

llvm::Function& Program::functionFor(const Function& function, Position use) {
    if (isDynamicParallelism(function))
        unsupported(use, format("'{}' needs dynamic parallelism, which is not supported", function.name));
    if (function.body.empty() && !isSystemCall(function))
        unsupported(use, format("'{}' is not in this module, and Heddle does not provide it",
                                demangle(function.name)));
    llvm::Function*& lowered = functions_[&function];
    if (lowered)
        return *lowered;

    llvm::IRBuilder<> ir(module_.getContext());
    llvm::SmallVector<llvm::Type*> parameters{ir.getPtrTy(space::constant)};
    if (!function.isKernel)
        parameters.append(function.signature.results.size() + function.signature.parameters.size(),
                          ir.getPtrTy(space::local));
    // PTX names cannot hold a dot, so with this suffix they cannot clash with the library's or the C
    // runtime's.
    lowered = llvm::Function::Create(llvm::FunctionType::get(ir.getVoidTy(), parameters, false),
                                     function.isKernel ? llvm::Function::ExternalLinkage
                                                       : llvm::Function::InternalLinkage,
                                     std::string(function.name) + ".ptx", module_);
    lowered->setConvergent();
    lowered->setDoesNotThrow();
    lowered->getArg(0)->setName("arguments");
    if (isSystemCall(function))
        services_ |= defineSystemCall(function, *lowered, checksMemory());
    else
        pending_.push_back(&function);
    return *lowered;
}

const Function* Program::takePending() {
    if (pending_.empty())
        return nullptr;
    const Function* function = pending_.back();
    pending_.pop_back();
    return function;
}

std::vector<const Function*> Program::possibleCallees(const Signature& signature) {
    if (!addressTaken_)
        addressTaken_ = findAddressTakenFunctions();
    std::vector<const Function*> callees;
    for (const Function& function : outline_.functions)
        if ((function.inInitializer || addressTaken_->contains(&function)) && !function.isKernel &&
            (!function.body.empty() || function.aliasOf || isSystemCall(function)) &&
            haveSameSizes(function.signature, signature))
            callees.push_back(&function);
    return callees;
}

const Function* Program::firstFunctionIn(const Declaration& table) const {
    for (size_t offset = 0; offset < table.initialBytes.size(); offset += table.type.bytes()) {
        uint64_t id = 0;
        table.initialBytes.copy(reinterpret_cast<char*>(&id), std::min<size_t>(table.type.bytes(), sizeof id),
                                offset);
        if (auto found = std::ranges::find(outline_.functions, id, &Function::id);
            found != outline_.functions.end())
            return &*found;
    }
    return nullptr;
}

llvm::DenseSet<const Function*> Program::findAddressTakenFunctions() const {
    llvm::DenseSet<const Function*> found;
    for (const Function& function : outline_.functions) {
        if (function.body.empty())
            continue;
        for (Body body = parseBody(outline_, function); const Instruction& instruction : body.instructions)
            for (const Operand& operand : instruction.operands)
                if (!operand.function || !instruction.spelling.starts_with("call"))
                    collectFunctions(operand, found);
    }
    return found;
}

void Program::expandBy(uint64_t instructions, Position position) {
    expansion_ += instructions;
    if (expansion_ > limits::inlinedInstructions)
        unsupported(position,
                    format("the kernel is past the limit of {} instructions", limits::inlinedInstructions));
}

llvm::Constant* Program::sharedAddress(const Declaration& variable) {
    if (variable.linkage == Linkage::Extern) {
        dynamicAlignment_ = std::max({dynamicAlignment_, variable.alignment, 16U});
        return dynamicShared();
    }
    auto [entry, isNew] = sharedOffsets_.try_emplace(variable.name.data());
    if (isNew) {
        uint64_t offset = alignUp(sharedBytes_, variable.alignment);
        sharedBytes_ = offset + variable.size;
        entry->second = checksMemory()
                            ? placeAfterRedZone(variable.name, offset, variable.size, variable.alignment)
                            : offset;
        if (sharedBytes_ > limits::sharedBytes)
            unsupported(variable.position,
                        format("the shared variables are past the limit of {} bytes", limits::sharedBytes));
    }
    return sharedPointer(entry->second);
}

uint64_t Program::placeAfterRedZone(std::string_view name, uint64_t offset, uint64_t bytes,
                                    uint32_t alignment) {
    bool hasRoom = redZonesBytes_ < abi::sharedRedZonesBytes / 2;
    redZonesBytes_ = alignUp(redZonesBytes_ + (offset != 0 && hasRoom ? abi::redZoneBytes : 0), alignment);
    noteVariable(module_, {name, abi::Segment::Shared, offset + redZonesBytes_, bytes});
    return offset + redZonesBytes_;
}

uint32_t Program::placeOf(const Function& function, Position position) {
    std::vector<uint32_t>& starts = lineStarts_[&function];
    if (starts.empty())
        for (size_t at = 0; at != std::string_view::npos; at = function.body.find('\n', at + 1))
            starts.push_back(&function.body[at] + 1 - outline_.text.data());
    return starts[position.line - function.bodyPosition.line];
}

llvm::Constant* Program::dynamicShared() {
    if (!dynamicShared_)
        dynamicShared_ = new llvm::GlobalVariable(
            module_, llvm::Type::getInt8Ty(module_.getContext()), false, llvm::GlobalValue::ExternalLinkage,
            nullptr, "dynamic.shared", nullptr, llvm::GlobalValue::NotThreadLocal, space::shared);
    return dynamicShared_;
}

uint32_t Program::finishSharedLayout() {
    uint64_t offset = alignUp(sharedBytes_, dynamicAlignment_);
    if (dynamicShared_) {
        dynamicShared_->replaceAllUsesWith(
            sharedPointer(checksMemory() ? placeAfterRedZone("", offset, 0, dynamicAlignment_) : offset));
        dynamicShared_->eraseFromParent();
    }
    return static_cast<uint32_t>(offset);
}

llvm::Constant* Program::sharedPointer(uint64_t offset) const {
    llvm::IRBuilder<> ir(module_.getContext());
    return llvm::ConstantExpr::getIntToPtr(ir.getInt32(offset), ir.getPtrTy(space::shared));
}

} // namespace heddle::ptx
