// Moves between a group's lanes and its window of memory.
#include "ptx/cpu/pattern.h"

#include "ptx/cpu/warp_form.h"

#include <llvm/Analysis/VectorUtils.h>

namespace heddle::ptx::cpu {

using namespace llvm;

namespace {

class Window {
public:
    Window(Lanes& lanes, const Record& record, const Pattern& pattern, unsigned group)
        : lanes_(lanes), ir_(lanes.ir), record_(record), mask_(pattern.mask),
          pointer_(pattern.windows[group]), isOwned_(pattern.ownsWindows), places_(pattern.placesIn(group)),
          firstLane_(group * places_.size()),
          width_(PowerOf2Ceil(std::max<size_t>(std::ranges::max(places_) + record.fields.back().place + 1,
                                               places_.size()))) {}

    /// The group's share of each field.
    FieldValues load() {
        if (all_equal(places_))
            return broadcast();
        if (lanes_.isOneDimensional && spaceOf(record_.first()) <= space::global)
            prefetchForLaterWarps();
        Value* window =
            isOwned_ ? loadWhole()
                     : ir_.CreateMaskedLoad(type(), pointer_, Align(1),
                                            isa<ConstantInt>(mask_) ? stretchInUse() : elementsInUse());
        FieldValues values;
        for (const Record::Field& field : record_.fields)
            values.push_back(
                ir_.CreateShuffleVector(window, to_vector(map_range(places_, [&](unsigned place) {
                                            return static_cast<int>(place + field.place);
                                        }))));
        return values;
    }

    /// Takes all lanes of the first field, then of the second, and so on.
    void store(Value* fields) {
        Value* window = ir_.CreateShuffleVector(fields, owners(abi::warpSize, PoisonMaskElem));
        if (isOwned_)
            lanes_.storeWhole(ir_.CreateSelect(elementsInUse(), window, loadWhole()), pointer_, Align(1));
        else
            ir_.CreateMaskedStore(window, pointer_, Align(1), elementsInUse());
    }

private:
    Type* type() const { return FixedVectorType::get(record_.elementType(), width_); }
    Value* loadWhole() { return ir_.CreateAlignedLoad(type(), pointer_, Align(1)); }

    /// A warp is often too long for the processor to see the next one's loads coming.
    void prefetchForLaterWarps() {
        constexpr uint64_t lineBytes = 64;
        constexpr uint64_t windowsAhead = 8;
        uint64_t bytes = width_ * record_.elementBytes();
        for (uint64_t offset = 0; offset + lineBytes <= bytes; offset += lineBytes)
            ir_.CreateIntrinsic(Intrinsic::prefetch, pointer_->getType(),
                                {ir_.CreatePtrAdd(pointer_, ir_.getInt64(windowsAhead * bytes + offset)),
                                 /*write*/ ir_.getInt32(0), /*locality*/ ir_.getInt32(3),
                                 /*data*/ ir_.getInt32(1)});
    }

    FieldValues broadcast() {
        // A group with no active lane has no valid address of its own.
        Value* active = ir_.CreateAnd(mask_, maskTrailingOnes<uint32_t>(places_.size()) << firstLane_);
        Value* pointer = isa<ConstantInt>(active) && !cast<ConstantInt>(active)->isZero()
                             ? pointer_
                             : ir_.CreateSelect(ir_.CreateIsNull(active), lanes_.scratch(0), pointer_);
        FieldValues values;
        for (const Record::Field& field : record_.fields) {
            Value* element = ir_.CreateConstGEP1_32(record_.elementType(), pointer, field.place);
            values.push_back(
                ir_.CreateVectorSplat(places_.size(), ir_.CreateLoad(record_.elementType(), element)));
        }
        return values;
    }

    /// For each element of the window, its lane plus `fieldStep` times the number of its field.
    SmallVector<int> owners(unsigned fieldStep, int none) const {
        SmallVector<int> owners(width_, none);
        for (auto [lane, place] : enumerate(places_))
            for (auto [number, field] : enumerate(record_.fields))
                owners[place + field.place] = static_cast<int>(firstLane_ + lane + number * fieldStep);
        return owners;
    }

    Value* elementsInUse() { return lanes_.toFlags(mask_, owners(0, abi::warpSize)); }

    /// What lies between two elements that may be read is on one of their pages.
    Value* stretchInUse() {
        unsigned begin = width_;
        unsigned end = 0;
        for (auto [lane, place] : enumerate(places_)) {
            if (cast<ConstantInt>(mask_)->getValue()[firstLane_ + lane]) {
                begin = std::min(begin, place);
                end = std::max(end, place + record_.fields.back().place + 1);
            }
        }
        SmallVector<Constant*> flags;
        for (unsigned element = 0; element < width_; ++element)
            flags.push_back(ir_.getInt1(begin <= element && element < end));
        return ConstantVector::get(flags);
    }

    Lanes& lanes_;
    IRBuilder<>& ir_;
    const Record& record_;
    Value* mask_;
    Value* pointer_;
    bool isOwned_;
    ArrayRef<unsigned> places_;
    unsigned firstLane_;
    unsigned width_; ///< in elements
};

Value* joined(IRBuilder<>& ir, ArrayRef<Value*> vectors) {
    return vectors.size() == 1 ? vectors.front() : concatenateVectors(ir, vectors);
}

} // namespace

FieldValues moveByPattern(Lanes& lanes, const Record& record, const Pattern& pattern,
                          const FieldValues& stored) {
    if (record.stores()) {
        Value* fields = joined(lanes.ir, stored);
        for (unsigned group = 0; group < pattern.windows.size(); ++group)
            Window(lanes, record, pattern, group).store(fields);
        return {};
    }
    SmallVector<FieldValues, 4> shares(record.fields.size());
    for (unsigned group = 0; group < pattern.windows.size(); ++group)
        for (auto [field, share] : zip_equal(shares, Window(lanes, record, pattern, group).load()))
            field.push_back(share);
    return FieldValues(map_range(shares, [&](const FieldValues& field) { return joined(lanes.ir, field); }));
}

} // namespace heddle::ptx::cpu
