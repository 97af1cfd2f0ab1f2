#pragma once

#include "ptx/cpu/address.h"
#include "ptx/cpu/record.h"

namespace heddle::ptx::cpu {

/// A way in which a warp's records may lie in memory. The lanes form groups, and each group's records are in
/// one short window, which takes a vector move and a shuffle. Rows, broadcasts, small strides and
/// permutations are all such patterns.
struct Pattern {
    Value* holds;                                 ///< whether they do lie so
    Value* mask;                                  ///< the active lanes, if it holds
    llvm::SmallVector<Value*, 4> windows;         ///< a pointer for each group
    std::array<unsigned, abi::warpSize> places{}; ///< of each lane's record in its window, in elements
    bool ownsWindows = false; ///< they may be read and written back whole, because no other thread sees them

    unsigned groupLanes() const { return abi::warpSize / windows.size(); }
    llvm::ArrayRef<unsigned> placesIn(unsigned group) const {
        return llvm::ArrayRef(places).slice(group * groupLanes(), groupLanes());
    }
};

/// Finds the patterns for the accesses of one block.
class PatternFinder {
public:
    explicit PatternFinder(Lanes& lanes) : lanes_(lanes), ir_(lanes.ir) {}

    /// Those that are worth trying, in order. A constant index has one or none; any other is tested at run
    /// time for rows and broadcasts.
    llvm::SmallVector<Pattern, 2> find(const Record& record, const Address& address);

private:
    /// The outcome of testing whether an index rises by a given step from lane to lane within each group.
    struct Test {
        Value* passed;
        llvm::SmallVector<Value*, 4> first; ///< the index at each group's first lane, active or not
    };

    std::optional<Pattern> read(const Record& record, const Address& address, unsigned groupLanes);
    Pattern guess(const Address& address, uint64_t step, unsigned stride);
    const Test& test(const Address& address, uint64_t step);
    void offer(const Pattern& pattern, const Record& record, llvm::SmallVectorImpl<Pattern>& patterns);
    Pattern forFullWarps(Pattern pattern);
    Pattern withinShared(Pattern pattern);

    Lanes& lanes_;
    llvm::IRBuilder<>& ir_;
    llvm::DenseMap<std::pair<const Value*, uint64_t>, Test> tests_;
};

/// Does the access by a pattern that holds. `stored` and the result are empty where there are none.
FieldValues moveByPattern(Lanes& lanes, const Record& record, const Pattern& pattern,
                          const FieldValues& stored);

} // namespace heddle::ptx::cpu
