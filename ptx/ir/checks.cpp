#include "ptx/ir/checks.h"

#include "ptx/ir/builtins.h"

#include <llvm/IR/Module.h>

#include <bit>

namespace heddle::ptx {

using namespace llvm;

namespace {

constexpr StringLiteral variablesName = "heddle.variables";

} // namespace

void emitCheck(IRBuilderBase& ir, abi::Site site, Value* address, Value* bytes) {
    callBuiltin(
        ir, Builtin::Check,
        {ir.CreatePtrToInt(address, ir.getInt64Ty()), ir.getInt64(std::bit_cast<uint64_t>(site)), bytes});
}

abi::Site siteOf(const CallInst& check) {
    return std::bit_cast<abi::Site>(cast<ConstantInt>(check.getArgOperand(1))->getZExtValue());
}

void noteVariable(Module& module, const NotedVariable& variable) {
    LLVMContext& context = module.getContext();
    auto number = [&](uint64_t value) {
        return ConstantAsMetadata::get(ConstantInt::get(Type::getInt64Ty(context), value));
    };
    module.getOrInsertNamedMetadata(variablesName)
        ->addOperand(MDNode::get(context, {MDString::get(context, variable.name),
                                           number(static_cast<uint64_t>(variable.space)),
                                           number(variable.offset), number(variable.bytes)}));
}

SmallVector<NotedVariable> notedVariables(const Module& module) {
    SmallVector<NotedVariable> variables;
    if (const NamedMDNode* list = module.getNamedMetadata(variablesName)) {
        for (const MDNode* node : list->operands()) {
            auto number = [&](unsigned index) {
                return mdconst::extract<ConstantInt>(node->getOperand(index))->getZExtValue();
            };
            variables.push_back({cast<MDString>(node->getOperand(0))->getString(),
                                 static_cast<abi::Segment>(number(1)), number(2), number(3)});
        }
    }
    return variables;
}

} // namespace heddle::ptx
