// Sees an integer that varies as the sum of two parts: one that the lanes have in common, and each lane's
// own. In `first + lane` nearly all arithmetic falls on the common part, which stays scalar. The own part is
// often a constant vector, and otherwise it seldom changes in a loop, so an address's pattern is known or is
// tested once.
//
// Each rewrite is an identity for one thread. Which values vary decides only whether it pays.
#include "ptx/cpu/cohorts.h"
#include "ptx/cpu/warp_form.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/InstSimplifyFolder.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/IR/ValueHandle.h>
#include <llvm/Support/KnownBits.h>

namespace heddle::ptx::cpu {

using namespace llvm;
using namespace llvm::PatternMatch;

namespace {

struct Parts {
    Value* common;
    Value* own;
};

bool isZero(Value* value) {
    return match(value, m_ZeroInt());
}

Value* zeroLike(const Value* value) {
    return Constant::getNullValue(value->getType());
}

class Separation {
public:
    explicit Separation(Function& warp)
        : warp_(warp), divergence_(warp, uniformityInWarp), cohorts_(warp, divergence_),
          ir_(warp.getContext(), InstSimplifyFolder(warp.getDataLayout())) {}

    void run() {
        SmallVector<Instruction*> varying;
        for (BasicBlock* block : ReversePostOrderTraversal<Function*>(&warp_))
            for (Instruction& instruction : *block)
                if (divergence_.varies(instruction))
                    varying.push_back(&instruction);
        for (Instruction* instruction : varying) {
            ir_.SetInsertPoint(instruction);
            if (Value* replacement = visit(*instruction))
                replacements_.emplace_back(instruction, replacement);
        }
        for (auto [phi, parts] : phis_)
            completePhi(*phi, parts);
        for (auto& [original, replacement] : replacements_)
            if (replacement != original)
                original->replaceAllUsesWith(replacement);
    }

private:
    /// Gives something better to compute in the instruction's place, if there is any.
    Value* visit(Instruction& instruction) {
        if (auto* pointer = dyn_cast<IntToPtrInst>(&instruction))
            return address(*pointer);
        if (auto* comparison = dyn_cast<ICmpInst>(&instruction))
            return compare(*comparison);
        if (!instruction.getType()->isIntegerTy() || instruction.getType()->isIntegerTy(1))
            return nullptr;
        std::optional<Parts> parts = separate(instruction);
        if (!parts)
            return nullptr;
        if (isa<LShrOperator, AShrOperator>(parts->own) && bitsOf(parts->own).isZero())
            parts->own = zeroLike(parts->own);
        parts_[&instruction] = *parts;
        // Any other sum is only worth making where an address needs it.
        return isa<PHINode>(instruction) || isZero(parts->common) || isZero(parts->own) ? sum(*parts)
                                                                                        : nullptr;
    }

    Parts partsOf(Value* value, const BasicBlock& user) {
        auto* definition = dyn_cast<Instruction>(value);
        if (definition && cohorts_.lanesWaitBetween(*definition->getParent(), user))
            return {zeroLike(value), value};
        if (!definition || !divergence_.varies(*value))
            return {value, zeroLike(value)};
        return parts_.lookup_or(value, Parts{zeroLike(value), value});
    }

    Parts operand(const Instruction& user, unsigned index) {
        return partsOf(user.getOperand(index), *user.getParent());
    }

    Value* sum(Parts parts) { return ir_.CreateAdd(parts.own, parts.common); }
    KnownBits bitsOf(const Value* value) const { return computeKnownBits(value, warp_.getDataLayout()); }

    Parts onEach(Instruction::BinaryOps operation, Parts a, Parts b) {
        return {ir_.CreateBinOp(operation, a.common, b.common), ir_.CreateBinOp(operation, a.own, b.own)};
    }

    std::optional<Parts> separate(Instruction& instruction) {
        if (auto* phi = dyn_cast<PHINode>(&instruction))
            return merge(*phi);
        if (isa<TruncInst, ZExtInst, SExtInst>(instruction))
            return resize(cast<CastInst>(instruction));
        if (auto* binary = dyn_cast<BinaryOperator>(&instruction))
            return combine(*binary);
        if (isa<SelectInst>(instruction) && !divergence_.varies(instruction.getOperandUse(0))) {
            Parts a = operand(instruction, 1);
            Parts b = operand(instruction, 2);
            if (a.own == b.own)
                return Parts{ir_.CreateSelect(instruction.getOperand(0), a.common, b.common), a.own};
        }
        return std::nullopt;
    }

    std::optional<Parts> resize(CastInst& cast) {
        Parts parts = operand(cast, 0);
        if (isZero(parts.common))
            return std::nullopt;
        auto convert = [&](Value* value) { return ir_.CreateCast(cast.getOpcode(), value, cast.getType()); };
        if (isa<TruncInst>(cast) || neverWraps(parts))
            return Parts{convert(parts.common), convert(parts.own)};
        return Parts{zeroLike(&cast), convert(sum(parts))};
    }

    /// Whether the sum is the same in any wider type, signed or not.
    bool neverWraps(Parts parts) {
        KnownBits common = bitsOf(parts.common);
        KnownBits own = bitsOf(parts.own);
        return own.isNonNegative() &&
               (own.countMaxActiveBits() <= common.countMinTrailingZeros() ||
                std::min(own.countMinLeadingZeros(), common.countMinLeadingZeros()) >= 2);
    }

    std::optional<Parts> combine(BinaryOperator& binary) {
        Instruction::BinaryOps operation = binary.getOpcode();
        Parts a = operand(binary, 0);
        Parts b = operand(binary, 1);
        if (binary.isCommutative() && isZero(a.own))
            std::swap(a, b);
        if (isZero(a.common) && isZero(b.common))
            return std::nullopt;
        if (operation == Instruction::Add || operation == Instruction::Sub)
            return onEach(operation, a, b);
        if (isZero(a.common) && isZero(b.own))
            return std::nullopt;

        const APInt* divisor = nullptr;
        if (binary.isIntDivRem() && isZero(b.own) && match(b.common, m_Power2(divisor)) &&
            !divisor->isNegative() &&
            (operation == Instruction::UDiv || operation == Instruction::URem ||
             bitsOf(a.common).isNonNegative())) {
            bool divides = operation == Instruction::UDiv || operation == Instruction::SDiv;
            operation = divides ? Instruction::LShr : Instruction::And;
            b.common =
                divides ? ConstantInt::get(binary.getType(), divisor->logBase2()) : ir_.getInt(*divisor - 1);
        }
        if (Instruction::isBitwiseLogicOp(operation))
            return cutAlike(a, b) ? std::optional(onEach(operation, a, b)) : std::nullopt;
        bool distributes = operation == Instruction::Mul || operation == Instruction::Shl ||
                           (Instruction::isShift(operation) && cutAlike(a, a));
        return distributes && isZero(b.own) ? std::optional(onEach(operation, a, {b.common, b.common}))
                                            : std::nullopt;
    }

    /// Makes the own parts the low bits of the two values and the common parts their high bits, if there is
    /// one place at which both can be cut.
    bool cutAlike(Parts& a, Parts& b) {
        unsigned width = a.own->getType()->getIntegerBitWidth();
        unsigned lowBits = std::max(bitsOf(a.own).countMaxActiveBits(), bitsOf(b.own).countMaxActiveBits());
        auto canBeCut = [&](Parts parts) {
            return isZero(parts.own) || bitsOf(parts.common).countMinTrailingZeros() >= lowBits;
        };
        if (lowBits == width || !canBeCut(a) || !canBeCut(b))
            return false;
        APInt low = APInt::getLowBitsSet(width, lowBits);
        for (Parts* parts : {&a, &b})
            if (isZero(parts->own))
                *parts = {ir_.CreateAnd(parts->common, ~low), ir_.CreateAnd(parts->common, low)};
        return true;
    }

    /// The high bits decide, unless they are equal. So `thread < 64` is uniform, and `thread < 16` is a
    /// constant mask in one warp.
    Value* compare(ICmpInst& comparison) {
        if (!comparison.getOperand(0)->getType()->isIntegerTy())
            return nullptr;
        Parts a = operand(comparison, 0);
        Parts b = operand(comparison, 1);
        bool bothVary = !isZero(a.own) && !isZero(b.own);
        if ((isZero(a.common) && !isZero(a.own)) || (isZero(b.common) && !isZero(b.own)) || !cutAlike(a, b) ||
            !(bothVary || isa<Constant>(a.own) || isa<Constant>(b.own)))
            return nullptr;
        return ir_.CreateSelect(ir_.CreateICmpEQ(a.common, b.common),
                                ir_.CreateICmp(comparison.getUnsignedPredicate(), a.own, b.own),
                                ir_.CreateICmp(comparison.getPredicate(), a.common, b.common));
    }

    /// Constants stay last, where neighbouring accesses differ by nothing else.
    Value* address(IntToPtrInst& pointer) {
        Displaced integer(pointer.getOperand(0));
        Value* base = sum(partsOf(integer.base, *pointer.getParent()));
        return ir_.CreateIntToPtr(
            ir_.CreateAdd(base, ConstantInt::getSigned(base->getType(), integer.displacement)),
            pointer.getType());
    }

    /// A phi whose values all have the same own part becomes a scalar one.
    std::optional<Parts> merge(PHINode& phi) {
        BasicBlock& block = *phi.getParent();
        const Cycle* cycle = divergence_.cycles().getCycle(&block);
        bool isCounter = cycle && cycle->getHeader() == &block;
        if (cycle && !cycle->isReducible())
            return std::nullopt;

        SmallVector<Value*, 2> entering;
        for (auto [value, from] : zip_equal(phi.incoming_values(), phi.blocks())) {
            if (!isCounter || !cycle->contains(from))
                entering.push_back(partsOf(value, block).own);
            else if (SmallPtrSet<const Value*, 8> seen{&phi}; !stepsFrom(value, *cycle, seen))
                return std::nullopt;
        }
        if (!all_equal(entering) || (entering.size() > 1 && !all_of(phi.blocks(), [&](BasicBlock* from) {
                                         return cohorts_.arrivesAlone(*from, block);
                                     })))
            return std::nullopt;

        // The parts of later values are not known yet, but the phi must be right for those who look at it.
        PHINode* common = ir_.CreatePHI(phi.getType(), phi.getNumIncomingValues(), phi.getName() + ".common");
        for (BasicBlock* from : phi.blocks())
            common->addIncoming(&phi, from);
        for (BasicBlock* from : phi.blocks()) {
            ir_.SetInsertPoint(from->getTerminator());
            common->setIncomingValueForBlock(
                from, ir_.CreateSub(phi.getIncomingValueForBlock(from), entering.front()));
        }
        ir_.SetInsertPoint(block.getFirstInsertionPt());
        return phis_.emplace_back(&phi, Parts{common, entering.front()}).second;
    }

    /// Whether the value is one that was seen, plus terms that do not vary.
    bool stepsFrom(const Value* value, const Cycle& cycle, SmallPtrSetImpl<const Value*>& seen) {
        const auto* step = dyn_cast<Instruction>(value);
        if (seen.contains(value))
            return true;
        if (!step || !cycle.contains(step->getParent()) || seen.size() > 32)
            return false;
        seen.insert(value);
        auto follows = [&](const Value* earlier) {
            return isa<Instruction>(earlier) &&
                   !cohorts_.lanesWaitBetween(*cast<Instruction>(earlier)->getParent(), *step->getParent()) &&
                   stepsFrom(earlier, cycle, seen);
        };
        if (const auto* phi = dyn_cast<PHINode>(step))
            return all_of(phi->incoming_values(), [&](const Use& use) {
                return cohorts_.arrivesAlone(*phi->getIncomingBlock(use), *phi->getParent()) && follows(use);
            });
        bool adds = step->getOpcode() == Instruction::Add;
        if ((adds || step->getOpcode() == Instruction::Sub) && !divergence_.varies(step->getOperandUse(1)))
            return follows(step->getOperand(0));
        return adds && !divergence_.varies(step->getOperandUse(0)) && follows(step->getOperand(1));
    }

    void completePhi(PHINode& phi, Parts parts) {
        for (auto [value, from] : zip_equal(phi.incoming_values(), phi.blocks()))
            if (Parts incoming = partsOf(value, *phi.getParent()); incoming.own == parts.own)
                cast<PHINode>(parts.common)->setIncomingValueForBlock(from, incoming.common);
    }

    Function& warp_;
    Divergence divergence_;
    Cohorts cohorts_;
    IRBuilder<InstSimplifyFolder> ir_;
    DenseMap<const Value*, Parts> parts_;
    SmallVector<std::pair<PHINode*, Parts>> phis_;
    SmallVector<std::pair<Instruction*, WeakTrackingVH>> replacements_;
};

} // namespace

void separateLanes(Function& warp) {
    Separation(warp).run();
}

} // namespace heddle::ptx::cpu
