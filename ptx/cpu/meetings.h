#pragma once

#include <llvm/IR/Instructions.h>

namespace heddle::ptx::cpu {

/// Where a warp's lanes have to meet, and whether the sweep alone is sure to bring them there together.
struct Meetings {
    /// Lanes that wait at a barrier are all of their warp that will ever come to one.
    bool barriersAgree = true;
    /// The shuffles and ballots that some lanes may run while others are on their way to one.
    llvm::SmallVector<llvm::CallInst*> separated;
};

Meetings findMeetings(llvm::Function& warp);

} // namespace heddle::ptx::cpu
