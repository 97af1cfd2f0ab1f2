#include "ptx/cpu/checks.h"

#include "ptx/ir/checks.h"

#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace heddle::ptx::cpu {

using namespace llvm;
using abi::Segment;
using abi::WarpState;

namespace {

/// It takes the first five parameters of an abi::Inquiry.
constexpr StringLiteral inquirerName = "heddle.inquire";

Value* isOutside(IRBuilderBase& ir, Value* address, abi::Site site, uint64_t bounds, uint32_t localBytes) {
    if (site.space == Segment::Shared || site.space == Segment::Local)
        address = ir.CreateTrunc(address, ir.getInt32Ty());
    if (site.space == Segment::Local)
        address = ir.CreateSub(
            address, ir.CreateMul(ir.CreateAdd(firstThreadOfWarp(ir), callBuiltin(ir, Builtin::Lane)),
                                  ir.getInt32(localBytes)));
    auto bound = [&](size_t field) {
        return ir.CreateLoad(address->getType(), warpField(ir, bounds + field));
    };
    // The rotation makes a misaligned offset a huge one.
    Value* offset = ir.CreateSub(address, bound(offsetof(abi::Bounds, first)));
    Value* steps =
        ir.CreateIntrinsic(Intrinsic::fshr, offset->getType(),
                           {offset, offset, ConstantInt::get(offset->getType(), Log2_32(site.alignment))});
    return ir.CreateICmpUGE(steps, bound(offsetof(abi::Bounds, count)));
}

void inquire(IRBuilderBase& ir, CallInst& check, Value* lanes, uint64_t bounds) {
    Function& warp = *check.getFunction();
    Value* address = check.getArgOperand(0);
    ir.CreateStore(ir.CreateTrunc(address, ir.getInt32Ty()), laneArray(ir, offsetof(WarpState, value)));
    ir.CreateStore(ir.CreateTrunc(ir.CreateLShr(address, 32), ir.getInt32Ty()),
                   laneArray(ir, offsetof(WarpState, group)));
    ir.CreateStore(check.getArgOperand(2), laneArray(ir, offsetof(WarpState, selector)));
    Type* word = ir.getInt64Ty();
    FunctionCallee inquirer = warp.getParent()->getOrInsertFunction(inquirerName, ir.getVoidTy(), word, word,
                                                                    ir.getInt32Ty(), word, word);
    Value* state = warp.getArg(WarpParameter);
    ir.CreateCall(inquirer, {warp.getArg(BlockParameter), state, lanes, check.getArgOperand(1),
                             ir.CreateAdd(state, ir.getInt64(bounds))})
        ->addFnAttr(Attribute::Cold);
}

Constant* constantAt(Module& module, Constant* value) {
    return new GlobalVariable(module, value->getType(), /*isConstant=*/true, GlobalValue::PrivateLinkage,
                              value);
}

/// An abi::CheckedLayout.
Constant* layoutOf(Module& module, const abi::KernelResources& resources) {
    IRBuilder<> ir(module.getContext());
    SmallVector<Constant*> variables;
    for (const NotedVariable& variable : notedVariables(module))
        variables.push_back(ConstantStruct::getAnon(
            {constantAt(module, ConstantDataArray::getString(module.getContext(), variable.name)),
             ir.getInt8(static_cast<uint8_t>(variable.space)), ir.getInt32(variable.offset),
             ir.getInt32(variable.bytes)}));
    return constantAt(
        module,
        ConstantStruct::getAnon({constantAt(module, ConstantStruct::getAnon(module.getContext(), variables)),
                                 ir.getInt32(variables.size()), ir.getInt32(resources.localBytes),
                                 ir.getInt32(resources.argumentBytes)}));
}

} // namespace

void lowerChecks(Function& warp, abi::KernelResources& resources) {
    uint64_t frameBytes = resources.frameBytes;
    // From the end, so that each split moves few instructions.
    SmallVector<CallInst*> checks = callsTo(warp, Builtin::Check);
    for (CallInst* check : reverse(checks)) {
        IRBuilder<> ir(check);
        abi::Site site = siteOf(*check);
        if (site.use != abi::Use::Wait) {
            uint64_t bounds = sizeof(WarpState) + std::exchange(frameBytes, frameBytes + sizeof(abi::Bounds));
            Value* outside = isOutside(ir, check->getArgOperand(0), site, bounds, resources.localBytes);
            Value* lanes = callBuiltin(ir, Builtin::Ballot, {outside, ir.getInt32(~0U)});
            ir.SetInsertPoint(SplitBlockAndInsertIfThen(ir.CreateIsNotNull(lanes), check, false));
            inquire(ir, *check, lanes, bounds);
        } else if (!resources.inRegions) { // which cannot deadlock
            ir.CreateStore(ir.getInt32(site.place), laneArray(ir, offsetof(WarpState, place)));
        }
        check->eraseFromParent();
    }
    resources.frameBytes = alignTo(frameBytes, alignof(WarpState));
}

void connectChecks(Module& module, const abi::KernelResources& resources) {
    Function* inquirer = module.getFunction(inquirerName);
    if (!inquirer)
        return;
    inquirer->setLinkage(Function::InternalLinkage);
    IRBuilder<> ir(BasicBlock::Create(module.getContext(), "entry", inquirer));
    SmallVector<Value*> arguments(make_pointer_range(inquirer->args()));
    arguments.push_back(layoutOf(module, resources));
    auto types = to_vector(map_range(arguments, [](const Value* argument) { return argument->getType(); }));
    Value* host =
        ir.CreateLoad(ir.getPtrTy(), fieldOf(ir, BlockParameter, offsetof(abi::BlockState, inquire)));
    ir.CreateCall(FunctionType::get(ir.getVoidTy(), types, false), host, arguments);
    ir.CreateRetVoid();
}

} // namespace heddle::ptx::cpu
