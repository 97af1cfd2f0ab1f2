#include "ptx/cpu/native.h"

#include "ptx/ir/library.h"
#include "ptx/library/rounding.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicsX86.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Support/FormatVariadic.h>

namespace heddle::ptx::cpu {

using namespace llvm;

namespace {

constexpr StringLiteral directedFma = "native.fma.";
constexpr StringLiteral powerOfTwo = "native.ex2";
constexpr StringLiteral reciprocalRoot = "native.rsqrt";

Value* callNative(IRBuilderBase& ir, const Twine& name, ArrayRef<Value*> operands) {
    auto* call = cast<CallInst>(callLibrary(ir, name.str(), operands.front()->getType(), operands));
    Function& callee = *call->getCalledFunction();
    callee.setDoesNotAccessMemory();
    callee.setDoesNotThrow();
    callee.setWillReturn();
    return call;
}

/// Applies an operation on `lanes` lanes to each such part of the operands.
Value* inParts(IRBuilder<>& ir, ArrayRef<Value*> operands, unsigned lanes,
               function_ref<Value*(ArrayRef<Value*>)> operation) {
    SmallVector<Value*, 8> results;
    for (unsigned first = 0; first < abi::warpSize; first += lanes)
        results.push_back(operation(to_vector(map_range(operands, [&](Value* operand) {
            return ir.CreateShuffleVector(operand, createSequentialMask(first, lanes, 0));
        }))));
    return concatenateVectors(ir, results);
}

/// x86's number for it.
unsigned modeOf(Rounding rounding) {
    constexpr Rounding modes[] = {Rounding::NearestEven, Rounding::Down, Rounding::Up, Rounding::Zero};
    return (find(modes, rounding) - modes) % std::size(modes);
}

Value* fmaWithEmbeddedMode(IRBuilder<>& ir, ArrayRef<Value*> operands, unsigned mode) {
    constexpr unsigned noExceptions = 8;
    unsigned bits = operands[0]->getType()->getScalarSizeInBits();
    return inParts(ir, operands, 512 / bits, [&](ArrayRef<Value*> in) {
        return ir.CreateIntrinsic(bits == 32 ? Intrinsic::x86_avx512_vfmadd_ps_512
                                             : Intrinsic::x86_avx512_vfmadd_pd_512,
                                  {in[0], in[1], in[2], ir.getInt32(mode | noExceptions)});
    });
}

/// LLVM moves arithmetic across a change of mode, so the change and its instructions are one piece of
/// assembly. It works on a copy in memory, which leaves the registers alone.
Value* fmaWithChangedMode(Lanes& lanes, ArrayRef<Value*> operands, unsigned mode) {
    constexpr unsigned usualMode = 0x1f80;
    constexpr unsigned registerBytes = 32;
    IRBuilder<>& ir = lanes.ir;
    Type* type = operands[0]->getType();
    SmallVector<Value*, 4> buffers;
    for (auto [number, operand] : enumerate(operands))
        ir.CreateAlignedStore(operand, buffers.emplace_back(lanes.scratch(number)), Align(64));
    ir.CreateStore(ir.getInt64(uint64_t{usualMode} << 32 | usualMode | mode << 13),
                   buffers.emplace_back(lanes.scratch(3)));

    std::string code = "vldmxcsr ($3)\n";
    for (unsigned offset = 0; offset < type->getPrimitiveSizeInBits() / 8; offset += registerBytes)
        code += formatv(
            "vmovaps {0}($0), %ymm14\nvmovaps {0}($1), %ymm15\nvfmadd213p{1} {0}($2), %ymm15, %ymm14\n"
            "vmovaps %ymm14, {0}($0)\n",
            offset, type->getScalarType()->isFloatTy() ? 's' : 'd');
    auto* signature = FunctionType::get(ir.getVoidTy(), SmallVector<Type*, 4>(4, ir.getPtrTy()), false);
    ir.CreateCall(
        InlineAsm::get(signature, code + "vldmxcsr 4($3)", "r,r,r,r,~{ymm14},~{ymm15},~{memory}", true),
        buffers);
    return ir.CreateAlignedLoad(type, buffers.front(), Align(64));
}

/// One step of Newton's method takes the estimate's 14 bits past the manual's 22.9.
Value* estimateReciprocalRoot(IRBuilder<>& ir, Value* x) {
    Value* estimate = inParts(ir, x, 16, [&](ArrayRef<Value*> in) {
        return ir.CreateIntrinsic(Intrinsic::x86_avx512_rsqrt14_ps_512, {in[0], in[0], ir.getInt16(0xffff)});
    });
    auto constant = [&](double value) { return ConstantFP::get(x->getType(), value); };
    Value* error = ir.CreateFMA(ir.CreateFNeg(ir.CreateFMul(x, estimate)), estimate, constant(1));
    Value* refined = ir.CreateFMA(ir.CreateFMul(estimate, constant(0.5)), error, estimate);
    return ir.CreateSelect(ir.CreateFCmpUNO(error, error), estimate, refined); // exact for zero and infinity
}

/// 2^f for the fraction, by a polynomial through Chebyshev's points that errs by 5e-9, scaled by the rest.
Value* raiseTwo(IRBuilder<>& ir, Value* x) {
    constexpr double coefficients[] = {
        // NOLINTNEXTLINE(modernize-use-std-numbers): the fit is near ln 2, and is not it
        0.000154531629, 0.00133908634, 0.00961808256, 0.0555035711, 0.240226508, 0.693147188, 1};
    constexpr unsigned toNearest = 8;
    Value* allLanes = ir.getInt16(0xffff);
    Value* usualMode = ir.getInt32(4);
    return inParts(ir, x, 16, [&](ArrayRef<Value*> in) {
        Value* fraction = ir.CreateIntrinsic(Intrinsic::x86_avx512_mask_reduce_ps_512,
                                             {in[0], ir.getInt32(toNearest), in[0], allLanes, usualMode});
        Value* power = nullptr;
        for (double coefficient : coefficients) {
            Value* term = ConstantFP::get(fraction->getType(), coefficient);
            power = power ? ir.CreateFMA(power, fraction, term) : term;
        }
        return ir.CreateIntrinsic(Intrinsic::x86_avx512_mask_scalef_ps_512,
                                  {power, ir.CreateFSub(in[0], fraction), power, allLanes, usualMode});
    });
}

} // namespace

void useNativeFunctions(Module& module, Level level) {
    if (level == Level::V2)
        return;
    useNativeHalfConversions(module);
    for (StringRef type : {"f32", "f64"})
        replaceLibraryCalls(module, ("fma_" + type).str(), [&](IRBuilderBase& ir, ArrayRef<Value*> operands) {
            return callNative(ir, directedFma + type, operands);
        });
    if (level == Level::V4)
        replaceLibraryCalls(module, "ex2", [](IRBuilderBase& ir, ArrayRef<Value*> operands) {
            // Any subnormal gives 1.
            bool isFlushed = isLibraryCall(*operands[0], "flush_f32");
            return callNative(ir, powerOfTwo,
                              isFlushed ? cast<CallInst>(operands[0])->getArgOperand(0) : operands[0]);
        });
}

void useNativeEstimates(Function& kernel, Level level) {
    using namespace PatternMatch;
    if (level != Level::V4)
        return;
    for (Instruction& quotient : make_early_inc_range(instructions(kernel))) {
        Value* x = nullptr;
        if (quotient.hasMetadata(LLVMContext::MD_fpmath) &&
            match(&quotient, m_FDiv(m_FPOne(), m_Sqrt(m_Value(x)))) &&
            cast<Instruction>(quotient.getOperand(1))->hasMetadata(LLVMContext::MD_fpmath)) {
            IRBuilder<> ir(&quotient);
            quotient.replaceAllUsesWith(callNative(ir, reciprocalRoot, x));
            quotient.eraseFromParent();
        }
    }
}

Value* widenNative(Lanes& lanes, const CallInst& call, ArrayRef<Value*> operands) {
    StringRef name = call.getCalledOperand()->getName();
    if (!name.contains("native."))
        return nullptr;

    IRBuilder<>& ir = lanes.ir;
    auto vectors =
        to_vector(map_range(operands.take_front(3), [&](Value* operand) { return lanes.splat(operand); }));
    Value* result = nullptr;
    if (name.contains(directedFma)) {
        unsigned mode =
            modeOf(static_cast<Rounding>(cast<ConstantInt>(call.getArgOperand(3))->getZExtValue()));
        result = lanes.level == Level::V4 ? fmaWithEmbeddedMode(ir, vectors, mode)
                                          : fmaWithChangedMode(lanes, vectors, mode);
    } else if (name.contains(powerOfTwo)) {
        result = raiseTwo(ir, vectors.front());
    } else {
        result = estimateReciprocalRoot(ir, vectors.front());
    }
    return lanes.divergence.varies(call) ? result : ir.CreateExtractElement(result, uint64_t{0});
}

} // namespace heddle::ptx::cpu
