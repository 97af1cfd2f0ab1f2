// Moves of matrices between memory and a warp's registers.
#include "ptx/lower/fragment.h"

namespace heddle::ptx {
namespace {

using llvm::ArrayRef;

/// Of an 8 by 8 tile of 16-bit elements.
Value* transpose(Emitter& e, const Warp& warp, Value* pair) {
    auto& ir = e.ir;
    Value* shift = warp.scaled(ir.CreateAnd(warp.group, 1), 16);
    Values halves;
    for (unsigned i : {0, 1}) {
        Value* source = ir.CreateAdd(warp.scaled(warp.place, 8, 4 * i), ir.CreateLShr(warp.group, 1));
        halves.push_back(ir.CreateTrunc(ir.CreateLShr(warp.fetch(pair, source), shift), ir.getInt16Ty()));
    }
    return e.pack(halves);
}

void moveTile(Emitter& e) {
    e.result(outOfLine(e, e.source(1),
                       [&](ArrayRef<Value*> in) { return Values{transpose(e, Warp(e), in[0])}; })[0]);
}

/// `ldmatrix` and `stmatrix`: lane 8n + r gives the address of row r of tile n.
void accessTiles(Emitter& e) {
    auto& ir = e.ir;
    bool loads = e.is("ldmatrix");
    unsigned count = e.choose({{"x2", 2U}, {"x4", 4U}}, 1U);
    llvm::Type* sharedPointer = ir.getPtrTy(space::shared);
    Values operands = loads ? Values() : readRegisters(e, 1, count);
    operands.push_back(ir.CreatePtrToInt(e.sharedPointer(loads ? 1 : 0), ir.getInt32Ty()));
    if (e.frame.program().checksMemory()) {
        // The other lanes' addresses are not used, so those lanes check one that is.
        Value* lane = callBuiltin(ir, Builtin::Lane);
        Value* row = callBuiltin(ir, Builtin::Shuffle,
                                 {operands.back(), ir.CreateAnd(lane, 8 * count - 1), ir.getInt32(~0U)});
        e.check(loads ? abi::Use::Read : abi::Use::Write, ir.CreateIntToPtr(row, sharedPointer), 16);
    }

    Values loaded = outOfLine(e, operands, [&](ArrayRef<Value*> in) {
        Warp warp(e);
        auto arrange = [&](Value* pair) { return e.has("trans") ? transpose(e, warp, pair) : pair; };
        Values pairs;
        for (unsigned tile = 0; tile < count; ++tile) {
            Value* row = warp.fetch(in.back(), warp.scaled(warp.group, 1, 8 * tile));
            Value* pointer = ir.CreateIntToPtr(ir.CreateAdd(row, warp.scaled(warp.place, 4)), sharedPointer);
            if (loads)
                pairs.push_back(arrange(ir.CreateLoad(ir.getInt32Ty(), pointer)));
            else
                ir.CreateStore(arrange(in[tile]), pointer);
        }
        return pairs;
    });
    if (loads)
        writeRegisters(e, loaded);
}

/// Where a lane's part of a fragment lies in memory, in pieces that follow each other in its registers. A
/// piece is a whole register if the matrix is stored line by line, and otherwise an element.
Values piecesOf(Emitter& e, const Fragment& fragment, bool byLines, Value* start, Value* stride) {
    auto& ir = e.ir;
    Warp warp(e);
    unsigned step = byLines ? fragment.element.perRegister() : 1;
    Values pieces(fragment.registers() * fragment.element.perRegister() / step);
    auto wide = [&](Value* index) { return ir.CreateZExt(index, start->getType()); };
    for (unsigned across = 0; across < fragment.tilesAcross(); ++across) {
        for (unsigned along = 0; along < fragment.tilesAlong(); ++along) {
            for (unsigned i = 0; i < fragment.run; i += step) {
                Value* major = wide(warp.scaled(warp.group, 1, 8 * across));
                Value* minor = wide(warp.scaled(warp.place, fragment.run, 4 * fragment.run * along + i));
                if (!byLines)
                    std::swap(major, minor);
                Value* index = ir.CreateAdd(ir.CreateMul(major, wide(stride)), minor);
                Value* offset =
                    ir.CreateLShr(ir.CreateMul(index, Emitter::constant(index, fragment.element.bits)), 3);
                pieces[(fragment.runIn(across, along) * fragment.run + i) / step] = ir.CreateIntToPtr(
                    ir.CreateAdd(start, offset), ir.getPtrTy(addressSpaceFor(e.opcode.space)));
            }
        }
    }
    return pieces;
}

/// `wmma.load` and `wmma.store`.
void accessFragment(Emitter& e) {
    auto& ir = e.ir;
    bool loads = e.has("load");
    Fragment fragment(e, e.choose({{"a", Fragment::A}, {"b", Fragment::B}}, Fragment::C),
                      elementsOf(e).front());
    bool byLines = e.has("row") != e.has("b");
    Values operands = loads ? Values() : fragment.read(e, 1);
    operands.push_back(
        ir.CreatePtrToInt(e.pointer(loads ? 1 : 0), ir.getIntNTy(e.opcode.space == Space::Shared ? 32 : 64)));
    operands.push_back(e.operandCount() == 3 ? e.source(2)
                                             : ir.getInt32(byLines ? fragment.length : fragment.lines));
    if (e.frame.program().checksMemory()) {
        Values pieces = piecesOf(e, fragment, byLines, operands[operands.size() - 2], operands.back());
        for (Value* piece : pieces)
            e.check(loads ? abi::Use::Read : abi::Use::Write, piece,
                    std::max<size_t>(
                        fragment.element.registerBits() * fragment.registers() / pieces.size() / 8, 1));
    }

    Values loaded = outOfLine(e, operands, [&](ArrayRef<Value*> in) {
        Values pieces = piecesOf(e, fragment, byLines, in[in.size() - 2], in.back());
        unsigned each = pieces.size() / fragment.registers();
        llvm::Type* type = ir.getIntNTy(fragment.element.registerBits() / each);
        Values registers;
        for (unsigned number = 0; number < fragment.registers(); ++number) {
            ArrayRef<Value*> pointers = ArrayRef(pieces).slice(number * each, each);
            if (loads) {
                registers.push_back(e.pack(Values(llvm::map_range(
                    pointers, [&](Value* pointer) { return ir.CreateLoad(type, pointer); }))));
                continue;
            }
            for (auto [part, pointer] : llvm::zip_equal(e.unpack(in[number], each), pointers))
                ir.CreateStore(part, pointer);
        }
        return registers;
    });
    if (loads)
        fragment.write(e, loaded);
}

constexpr Rule rules[] = {
    {"mma", multiplyMatrices},
    {"wmma", [](Emitter& e) { (e.has("mma") ? multiplyMatrices : accessFragment)(e); }},
    {"ldmatrix", accessTiles},
    {"stmatrix", accessTiles},
    {"movmatrix", moveTile},
};

} // namespace

std::span<const Rule> matrixRules() {
    return rules;
}

} // namespace heddle::ptx
