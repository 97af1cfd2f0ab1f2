#include "ptx/lower/kernel.h"

#include "ptx/layout.h"
#include "ptx/lower/emitter.h"
#include "ptx/syntax/parser.h"
#include "support/text.h"

namespace heddle::ptx {
namespace {

std::span<const Rule> rulesOf(Family family) {
    switch (family) {
    case Family::Integer:
        return integerRules();
    case Family::Bits:
        return bitRules();
    case Family::Float:
        return floatRules();
    case Family::Compare:
        return compareRules();
    case Family::Convert:
        return convertRules();
    case Family::Video:
        return videoRules();
    case Family::Memory:
        return memoryRules();
    case Family::Atomic:
        return atomicRules();
    case Family::Control:
        return controlRules();
    case Family::Collective:
        return collectiveRules();
    case Family::Async:
        return asyncRules();
    case Family::Matrix:
        return matrixRules();
    case Family::Texture:
        return textureRules();
    case Family::Surface:
        return surfaceRules();
    }
    llvm_unreachable("every family has rules");
}

void continueAt(llvm::IRBuilder<>& ir, llvm::BasicBlock* next) {
    if (!ir.GetInsertBlock()->getTerminator())
        ir.CreateBr(next);
    ir.SetInsertPoint(next);
}

void lowerInstruction(Frame& frame, const Instruction& instruction) {
    const Opcode* opcode = frame.program().decoder().decode(instruction);
    if (!opcode)
        unsupported(instruction.position,
                    format("the instruction '{}' is not supported", instruction.spelling));

    llvm::IRBuilder<>& ir = frame.ir();
    llvm::BasicBlock* after = nullptr;
    if (instruction.guard) {
        llvm::BasicBlock* guarded = frame.newBlock("guarded");
        after = frame.newBlock("after");
        ir.CreateCondBr(frame.read(*instruction.guard, Type::named("pred")), guarded, after);
        ir.SetInsertPoint(guarded);
    }

    std::span<const Rule> rules = rulesOf(opcode->pattern->form->family);
    auto rule = std::ranges::find(rules, opcode->pattern->mnemonic, &Rule::mnemonic);
    assert(rule != rules.end() && "every form has a rule");
    Emitter emitter(frame, instruction, *opcode);
    rule->lower(emitter);

    if (after || ir.GetInsertBlock()->getTerminator())
        continueAt(ir, after ? after : frame.newBlock("unreached"));
}

void lowerFunction(Program& program, const Function& function, const Body& body) {
    Frame frame(program, function, body);
    std::vector<bool> labelled(body.instructions.size() + 1);
    for (const Label& label : body.labels)
        labelled[label.instruction] = true;

    for (size_t i = 0; i < labelled.size(); ++i) {
        if (labelled[i])
            continueAt(frame.ir(), frame.blockAt(i));
        if (i < body.instructions.size())
            lowerInstruction(frame, body.instructions[i]);
    }
    frame.emitReturn();
    frame.promoteRegisters();
}

} // namespace

llvm::Function& lowerKernel(const Outline& outline, const Function& kernel, llvm::Module& module,
                            abi::KernelResources& resources, bool checksMemory) {
    if (kernel.needsClusters)
        unsupported(kernel.position, "thread block clusters are not supported");
    Program program(outline, kernel, module, checksMemory);
    llvm::Function& lowered = program.functionFor(kernel, kernel.position);
    while (const Function* function = program.takePending())
        lowerFunction(program, *function, parseBody(outline, *function));
    resources.argumentBytes = sizeof(abi::LaunchHeader) + describeKernel(kernel).parameterBytes;
    resources.staticSharedBytes = program.finishSharedLayout();
    resources.services = program.services();
    return lowered;
}

} // namespace heddle::ptx
