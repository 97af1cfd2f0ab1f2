#include "ptx/lower/frame.h"

#include "ptx/ir/builtins.h"
#include "ptx/layout.h"
#include "ptx/limits.h"
#include "ptx/syntax/opaque.h"
#include "support/text.h"

#include <llvm/IR/Dominators.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

namespace heddle::ptx {
namespace {

using llvm::Value;

/// Whether the slot has one other store, which comes before all of its loads.
bool isNeverRead(const llvm::StoreInst& zero, const llvm::DominatorTree& dominators) {
    auto users = zero.getPointerOperand()->users();
    llvm::SmallVector<const llvm::StoreInst*, 2> others;
    for (const llvm::User* user : users)
        if (const auto* store = llvm::dyn_cast<llvm::StoreInst>(user); store && store != &zero)
            others.push_back(store);
    return others.size() == 1 && llvm::all_of(users, [&](const llvm::User* user) {
               return llvm::isa<llvm::StoreInst>(user) ||
                      dominators.dominates(others.front(), llvm::cast<llvm::LoadInst>(user));
           });
}

/// Reinterprets the value's bits, after extending or truncating them.
Value* resize(llvm::IRBuilder<>& ir, Value* value, llvm::Type* type, bool isSigned) {
    auto integerLike = [&](llvm::Type* other) { return ir.getIntNTy(other->getPrimitiveSizeInBits()); };
    if (value->getType() == type)
        return value;
    Value* bits = ir.CreateBitCast(value, integerLike(value->getType()));
    return ir.CreateBitCast(ir.CreateIntCast(bits, integerLike(type), isSigned), type);
}

/// Of a texture, sampler or surface reference.
Value* handleOf(llvm::IRBuilder<>& ir, const Operand& reference, Value* address) {
    if (reference.offset != 0 || !reference.elements.empty())
        unsupported(reference.position, "arrays of texture and surface references are not supported");
    if (reference.declaration->space != Space::Global)
        return ir.CreateLoad(ir.getInt64Ty(), address);
    return ir.CreateOr(ir.CreatePtrToInt(address, ir.getInt64Ty()),
                       abi::handleTag(handleKindOf(reference.declaration->type)));
}

Operand registerOperand(const Declaration& declaration) {
    return {.kind = Operand::Kind::Register,
            .position = declaration.position,
            .name = declaration.name,
            .declaration = &declaration};
}

} // namespace

llvm::Type* typeFor(const Type& type, llvm::LLVMContext& context) {
    if (type.is("f32"))
        return llvm::Type::getFloatTy(context);
    if (type.is("f64"))
        return llvm::Type::getDoubleTy(context);
    return llvm::IntegerType::get(context, type.bits);
}

unsigned addressSpaceFor(Space stateSpace) {
    switch (stateSpace) {
    case Space::Global:
        return space::global;
    case Space::Const:
        return space::constant;
    case Space::Shared:
        return space::shared;
    case Space::Local:
        return space::local;
    default:
        return space::generic;
    }
}

unsigned componentOf(const Operand& operand, unsigned count) {
    size_t found = operand.selector.size() == 1 ? std::string_view("xyzwrgba").find(operand.selector) : 8;
    if (found >= 8 || found % 4 >= count)
        invalid(operand.position,
                format("'{}' needs one of its {} components, such as '.x'", operand.name, count));
    return found % 4;
}

Frame::Frame(Program& program, const Function& function, const Body& body)
    : program_(program), function_(function), body_(body), lowered_(program.functionFor(function, {})),
      ir_(lowered_.getContext()), prologue_(lowered_.getContext()) {
    llvm::BasicBlock* entry = newBlock("entry");
    ir_.SetInsertPoint(newBlock("start"));
    prologue_.SetInsertPoint(llvm::BranchInst::Create(ir_.GetInsertBlock(), entry));
    bindParameters();
}

void Frame::bindParameters() {
    const Signature& signature = function_.signature;
    if (function_.isKernel) {
        Kernel layout = describeKernel(function_);
        for (auto [parameter, place] : llvm::zip_equal(signature.parameters, layout.parameters))
            variables_[&parameter] = ir_.CreatePtrAdd(
                arguments(), ir_.getInt64(sizeof(abi::LaunchHeader) + place.offset), parameter.name);
        return;
    }
    unsigned next = 1;
    for (const Declaration& declaration :
         llvm::concat<const Declaration>(signature.results, signature.parameters))
        variables_[&declaration] = lowered_.getArg(next++);
    for (const Declaration& parameter : signature.parameters)
        if (parameter.space == Space::Register)
            write(registerOperand(parameter),
                  ir_.CreateLoad(typeFor(parameter.type, ir_.getContext()), variables_[&parameter]),
                  parameter.type);
}

void Frame::emitReturn() {
    for (const Declaration& result : function_.signature.results)
        if (result.space == Space::Register)
            ir_.CreateStore(read(registerOperand(result), result.type), variables_[&result]);
    ir_.CreateRetVoid();
}

const Label& Frame::label(const Operand& operand, std::optional<Label::Kind> kind) const {
    if (operand.kind != Operand::Kind::Label || (kind && body_.labels[operand.index].kind != *kind))
        invalid(operand.position, "this is not the kind of label that the instruction needs");
    return body_.labels[operand.index];
}

Value* Frame::read(const Operand& operand, const Type& type) {
    llvm::Type* wanted = typeFor(type, ir_.getContext());
    Value* value = nullptr;
    switch (operand.kind) {
    case Operand::Kind::Register: {
        llvm::AllocaInst* slot = slotFor(operand);
        value = ir_.CreateLoad(slot->getAllocatedType(), slot);
        break;
    }
    case Operand::Kind::Constant:
        if (auto bits = operand.constant.as(type))
            return resize(ir_, ir_.getInt64(*bits), wanted, false);
        invalid(operand.position, format("a float cannot be a .{} operand", type.name));
    case Operand::Kind::Special:
        value = readSpecialRegister(*this, operand);
        break;
    case Operand::Kind::Variable:
        value = operand.declaration->type.kind == Type::Kind::Opaque
                    ? handleOf(ir_, operand, addressOf(operand))
                    : ir_.CreatePtrToInt(addressOf(operand), ir_.getInt64Ty());
        break;
    case Operand::Kind::Function:
        value = ir_.getInt64(operand.function->id);
        break;
    case Operand::Kind::Sink:
        return llvm::Constant::getNullValue(wanted);
    default:
        invalid(operand.position, "expected a register or a constant");
    }

    value = resize(ir_, value, wanted, false);
    if (operand.offset != 0) {
        if (!wanted->isIntegerTy())
            invalid(operand.position, "only an integer can have an offset");
        value = ir_.CreateAdd(value, resize(ir_, ir_.getInt64(operand.offset), wanted, true));
    }
    if (operand.negated && !type.isPredicate())
        invalid(operand.position, "only a predicate can be negated here");
    return operand.negated ? ir_.CreateNot(value) : value;
}

void Frame::write(const Operand& operand, Value* value, const Type& type) {
    if (operand.kind == Operand::Kind::Sink)
        return;
    if (operand.kind != Operand::Kind::Register)
        invalid(operand.position, "a result needs a register");
    llvm::AllocaInst* slot = slotFor(operand);
    ir_.CreateStore(resize(ir_, value, slot->getAllocatedType(), type.isSigned()), slot);
}

std::vector<Operand> Frame::elements(const Operand& operand) {
    if (operand.kind == Operand::Kind::Vector)
        return operand.elements;
    unsigned count = 1;
    if (operand.kind == Operand::Kind::Register && operand.selector.empty())
        count = std::min(operand.declaration->vector, 4U);
    else if (operand.kind == Operand::Kind::Special && operand.selector.empty() && isVectorRegister(operand))
        count = 4;
    std::vector<Operand> parts(count, operand);
    for (unsigned i = 0; count > 1 && i < count; ++i)
        parts[i].selector = std::string_view("xyzw").substr(i, 1);
    return parts;
}

Value* Frame::addressOf(const Operand& variable) {
    if (variable.elements.empty())
        return startOf(variable);
    const Operand& subscript = variable.elements.front();
    bool narrow = subscript.declaration && subscript.declaration->type.bits < 64;
    Value* index = ir_.CreateSExt(read(subscript, Type::named(narrow ? "s32" : "s64")), ir_.getInt64Ty());
    uint64_t elementBytes = variable.declaration->type.bytes() * variable.declaration->vector;
    return ir_.CreatePtrAdd(startOf(variable), ir_.CreateMul(index, ir_.getInt64(elementBytes)));
}

Value* Frame::startOf(const Operand& variable) {
    const Declaration& declaration = *variable.declaration;
    if (declaration.space == Space::Shared)
        return program_.sharedAddress(declaration);

    if (declaration.space == Space::Local || declaration.space == Space::Param) {
        if (declaration.size > limits::localBytes)
            unsupported(declaration.position,
                        format("a thread's local memory is limited to {} bytes", limits::localBytes));
        Value*& address = variables_[&declaration];
        if (!address)
            address = allocate(declaration.size, declaration.alignment, declaration.name);
        return address;
    }

    if (!declaration.tableIndex)
        unsupported(variable.position,
                    format("'{}' is not defined at the top level of this module", declaration.name));
    Value* table = loadInvariant(ir_, ir_.getInt64Ty(), arguments(), offsetof(abi::LaunchHeader, variables));
    Value* address =
        loadInvariant(ir_, ir_.getInt64Ty(), ir_.CreateIntToPtr(table, ir_.getPtrTy(space::constant)),
                      *declaration.tableIndex * sizeof(uint64_t));
    return ir_.CreateIntToPtr(address, ir_.getPtrTy(addressSpaceFor(declaration.space)), declaration.name);
}

llvm::AllocaInst* Frame::allocate(uint64_t bytes, uint32_t alignment, std::string_view name) {
    llvm::AllocaInst* memory =
        prologue_.CreateAlloca(llvm::ArrayType::get(ir_.getInt8Ty(), bytes), nullptr, name);
    memory->setAlignment(llvm::Align(alignment));
    return memory;
}

Value* Frame::carryFlag() {
    if (!carry_)
        carry_ = newSlot(ir_.getInt1Ty(), "carry");
    return carry_;
}

llvm::BasicBlock* Frame::blockAt(size_t instruction) {
    llvm::BasicBlock*& block = blocks_[instruction];
    if (!block)
        block = newBlock(instruction < body_.instructions.size()
                             ? format("line{}", body_.instructions[instruction].position.line)
                             : "end");
    return block;
}

llvm::BasicBlock* Frame::newBlock(const llvm::Twine& name) {
    return llvm::BasicBlock::Create(lowered_.getContext(), name, &lowered_);
}

llvm::AllocaInst* Frame::slotFor(const Operand& operand) {
    const Declaration& declaration = *operand.declaration;
    if (declaration.vector == 1 && !operand.selector.empty())
        invalid(operand.position, format("'{}' has no component '.{}'", operand.name, operand.selector));
    unsigned component = declaration.vector > 1 ? componentOf(operand, declaration.vector) : 0;
    llvm::AllocaInst*& slot = registers_[{&declaration, operand.index, component}];
    if (!slot)
        slot = newSlot(typeFor(declaration.type, ir_.getContext()),
                       operand.name.substr(operand.name.starts_with('%')));
    return slot;
}

/// Slots start as zero: a register that was never written holds some value in PTX, and LLVM's undef is less.
llvm::AllocaInst* Frame::newSlot(llvm::Type* type, std::string_view name) {
    llvm::AllocaInst* slot = prologue_.CreateAlloca(type, nullptr, name);
    zeros_.push_back(prologue_.CreateStore(llvm::Constant::getNullValue(type), slot));
    return slot;
}

/// For a slot with several stores, LLVM searches the whole function. Most registers have just one beside
/// their zero.
void Frame::promoteRegisters() {
    llvm::DominatorTree dominators(lowered_);
    std::vector<llvm::AllocaInst*> slots;
    for (llvm::StoreInst* zero : zeros_) {
        slots.push_back(llvm::cast<llvm::AllocaInst>(zero->getPointerOperand()));
        if (isNeverRead(*zero, dominators))
            zero->eraseFromParent();
    }
    llvm::PromoteMemToReg(slots, dominators);
}

} // namespace heddle::ptx
