#include "ptx/cpu/pattern.h"

#include "ptx/cpu/warp_form.h"

namespace heddle::ptx::cpu {

using namespace llvm;

namespace {

/// A group of 16 fills a 512-bit register with words, and serves blocks that are 16 threads wide.
constexpr unsigned halfWarp = abi::warpSize / 2;
/// A window holds at most this many elements for each field of each lane.
constexpr uint64_t maxSpread = 4;

bool hasMaskedMoves(Level level, uint64_t elementBytes) {
    return level == Level::V4 || (level == Level::V3 && elementBytes >= 4);
}

/// Records may overlap without being the same, since those of lanes that are not active need not be aligned.
bool areApart(ArrayRef<unsigned> places, const Record& record) {
    SmallVector<unsigned, halfWarp> sorted(places);
    sort(sorted);
    auto overlap = [&](unsigned first, unsigned next) { return next <= first + record.fields.back().place; };
    return std::ranges::adjacent_find(sorted, overlap) == sorted.end();
}

Value* both(IRBuilder<>& ir, Value* a, Value* b) {
    if (a == ir.getTrue())
        return b;
    return b == ir.getTrue() ? a : ir.CreateAnd(a, b);
}

} // namespace

SmallVector<Pattern, 2> PatternFinder::find(const Record& record, const Address& address) {
    SmallVector<Pattern, 2> patterns;
    if (isa<Constant>(address.index())) {
        for (unsigned groupLanes : {halfWarp, halfWarp / 2})
            if (auto pattern = patterns.empty() ? read(record, address, groupLanes) : std::nullopt)
                offer(*pattern, record, patterns);
        return patterns;
    }

    uint64_t rowBytes =
        std::max({record.elementBytes(), record.alignment(), address.scale()}); // from lane to lane
    uint64_t stride = rowBytes / record.elementBytes();
    if (rowBytes % record.elementBytes() == 0 && rowBytes % address.scale() == 0 &&
        stride <= maxSpread * record.fields.size())
        offer(guess(address, rowBytes / address.scale(), stride), record, patterns);
    if (!record.stores())
        patterns.push_back(guess(address, 0, 0));
    return patterns;
}

std::optional<Pattern> PatternFinder::read(const Record& record, const Address& address,
                                           unsigned groupLanes) {
    constexpr int64_t farthest = 1 << 12;
    std::array<int64_t, abi::warpSize> indices{};
    for (auto [lane, index] : enumerate(indices)) {
        auto* element =
            dyn_cast_or_null<ConstantInt>(cast<Constant>(address.index())->getAggregateElement(lane));
        if (!element || element->getValue().abs().ugt(farthest * farthest / address.scale()))
            return std::nullopt;
        index = element->getSExtValue();
    }

    auto [least, greatest] = std::ranges::minmax(indices);
    Value* origin = ConstantInt::getSigned(address.index()->getType()->getScalarType(), least);
    Pattern pattern{address.isLinearFrom(origin, greatest - least), lanes_.mask()};
    Value* start = address.at(origin);
    for (unsigned first = 0; first < abi::warpSize; first += groupLanes) {
        int64_t lowest = std::ranges::min(ArrayRef(indices).slice(first, groupLanes));
        pattern.windows.push_back(ir_.CreatePtrAdd(start, ir_.getInt64((lowest - least) * address.scale())));
        for (unsigned lane = first; lane < first + groupLanes; ++lane) {
            uint64_t bytes = (indices.at(lane) - lowest) * address.scale();
            uint64_t place = bytes / record.elementBytes();
            if (bytes % record.elementBytes() != 0 || place >= maxSpread * groupLanes * record.fields.size())
                return std::nullopt;
            pattern.places.at(lane) = place;
        }
    }
    return pattern;
}

Pattern PatternFinder::guess(const Address& address, uint64_t step, unsigned stride) {
    const Test& outcome = test(address, step);
    Pattern pattern{outcome.passed, lanes_.mask()};
    for (Value* first : outcome.first)
        pattern.windows.push_back(address.at(first));
    for (Value* first : outcome.first)
        if (step != 0)
            pattern.holds =
                both(ir_, pattern.holds, address.isLinearFrom(first, (pattern.groupLanes() - 1) * step));
    for (auto [lane, place] : enumerate(pattern.places))
        place = lane % pattern.groupLanes() * stride;
    return pattern;
}

const PatternFinder::Test& PatternFinder::test(const Address& address, uint64_t step) {
    auto [entry, isNew] = tests_.try_emplace({address.original(), step});
    Test& outcome = entry->second;
    if (!isNew)
        return outcome;

    // The first lane of each group speaks for it. Even if it is not active, its index mostly fits the
    // pattern.
    unsigned groupLanes = lanes_.form == abi::CpuForm::Rows8 ? halfWarp / 2 : halfWarp;
    Value* index = ir_.CreateFreeze(address.index());
    SmallVector<int, abi::warpSize> speakers;
    for (unsigned first = 0; first < abi::warpSize; first += groupLanes) {
        outcome.first.push_back(ir_.CreateExtractElement(index, first));
        speakers.append(groupLanes, static_cast<int>(first));
    }
    Value* expected = ir_.CreateAdd(ir_.CreateShuffleVector(index, speakers),
                                    Lanes::ramp(index->getType()->getScalarType(), step, groupLanes));
    outcome.passed =
        ir_.CreateIsNull(ir_.CreateAnd(lanes_.toMask(ir_.CreateICmpNE(index, expected)), lanes_.mask()));
    return outcome;
}

/// Adds the ways in which this machine can follow the pattern.
void PatternFinder::offer(const Pattern& pattern, const Record& record, SmallVectorImpl<Pattern>& patterns) {
    bool areDistinct = true;
    bool areDense = true;
    bool areBroadcasts = true;
    bool areNarrow = true;
    for (unsigned group = 0; group < pattern.windows.size(); ++group) {
        ArrayRef<unsigned> places = pattern.placesIn(group);
        areDistinct &= areApart(places, record);
        areDense &=
            std::ranges::max(places) + record.fields.back().place < places.size() * record.fields.size();
        areBroadcasts &= all_equal(places);
        areNarrow &= std::ranges::max(places) < places.size();
    }
    if (record.stores() && !areDistinct)
        return;

    // AVX2's masked stores are slow, above all on AMD's processors. So is spreading a mask over a wide
    // window. AVX2 also pays to expand a mask that is not known, which full warps are spared outside shared
    // memory.
    bool masks = hasMaskedMoves(lanes_.level, record.elementBytes());
    bool isKnown = isa<ConstantInt>(pattern.mask);
    bool isShared = spaceOf(record.first()) == space::shared;
    bool masksCheaply = lanes_.level == Level::V4 || (masks && !record.stores() && (isKnown || isShared));
    bool masksWell = masksCheaply && (isKnown || (areDistinct && areNarrow));
    bool isFull = pattern.mask == ir_.getInt32(~0U);
    bool needsNoMask = record.stores() ? isFull && areDense : isFull || areBroadcasts;
    if (needsNoMask || masksWell) {
        patterns.push_back(pattern);
    } else if (isShared) {
        patterns.push_back(withinShared(pattern));
    } else {
        if (!isKnown && (areDense || !record.stores() || masks))
            patterns.push_back(forFullWarps(pattern));
        if (masks && areDistinct)
            patterns.push_back(pattern);
    }
}

Pattern PatternFinder::forFullWarps(Pattern pattern) {
    Value* allLanes = ir_.getInt32(~0U);
    pattern.holds = both(ir_, pattern.holds, ir_.CreateICmpEQ(pattern.mask, allLanes));
    pattern.mask = allLanes;
    return pattern;
}

Pattern PatternFinder::withinShared(Pattern pattern) {
    constexpr uint64_t widestWindow = 4096;
    for (Value* window : pattern.windows) {
        Value* offset =
            ir_.CreateSub(ir_.CreatePtrToInt(window, ir_.getInt64Ty()), lanes_.windowFor(space::shared));
        pattern.holds = both(ir_, pattern.holds,
                             ir_.CreateICmpULE(offset, ir_.getInt64(abi::sharedWindowBytes - widestWindow)));
    }
    pattern.ownsWindows = true;
    return pattern;
}

} // namespace heddle::ptx::cpu
