#include "ptx/cpu/record.h"

#include "ptx/cpu/warp_form.h"

namespace heddle::ptx::cpu {

using namespace llvm;

namespace {

bool isPlain(const Instruction& access) {
    return isa<LoadInst, StoreInst>(access) && !access.isAtomic() && !access.isVolatile() &&
           isa<IntToPtrInst>(pointerOf(access));
}

Displaced addressOf(const Instruction& access) {
    return Displaced(cast<IntToPtrInst>(pointerOf(access))->getOperand(0));
}

} // namespace

bool Record::extend(const Instruction& access) {
    if (!isPlain(first()) || !isPlain(access) || access.getOpcode() != first().getOpcode() ||
        getLoadStoreType(&access) != elementType() || spaceOf(access) != spaceOf(first()))
        return false;
    Displaced start = addressOf(first());
    Displaced next = addressOf(access);
    uint64_t offset = next.displacement - start.displacement;
    if (next.base != start.base || offset >= alignment() || offset % elementBytes() != 0 ||
        offset / elementBytes() <= fields.back().place)
        return false;
    fields.push_back({&access, static_cast<unsigned>(offset / elementBytes())});
    return true;
}

} // namespace heddle::ptx::cpu
