#include "ptx/worker/object.h"

#include "ptx/error.h"
#include "support/file.h"

#include <lld/Common/Driver.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Object/ArchiveWriter.h>
#include <llvm/Support/TargetSelect.h>
#include <unistd.h>

LLD_HAS_DRIVER(elf)

namespace heddle::ptx {

using namespace llvm;

namespace {

void collectError(const DiagnosticInfo* diagnostic, void* errors) {
    raw_string_ostream stream(*static_cast<std::string*>(errors));
    DiagnosticPrinterRawOStream printer(stream);
    if (diagnostic->getSeverity() == DS_Error)
        diagnostic->print(printer);
}

/// Phis must stay where they are, and so must allocas, or they would take their memory at run time.
BasicBlock::iterator endOfHead(BasicBlock& block) {
    auto last = find_if(reverse(block), IsaPred<PHINode, AllocaInst>);
    return last == block.rend() ? block.begin() : std::next(last->getIterator());
}

/// The time that several of the code generator's passes take grows with the square of a block's length, or
/// for x86 with the cube of its stores. They never join blocks whose addresses are in use, and control just
/// falls from one into the next.
void splitLongBlocks(llvm::Module& module) {
    constexpr size_t mostInstructions = 1000;
    size_t mostStores = module.getTargetTriple().isX86() ? 32 : mostInstructions;
    std::vector<Instruction*> starts;
    for (Function& function : module) {
        for (BasicBlock& block : function) {
            size_t instructions = 0;
            size_t stores = 0;
            for (Instruction& instruction : make_range(endOfHead(block), std::prev(block.end()))) {
                if (instructions++ == mostInstructions || stores == mostStores) {
                    starts.push_back(&instruction);
                    instructions = stores = 0;
                }
                stores += instruction.mayWriteToMemory();
            }
        }
    }
    std::vector<Constant*> addresses;
    for (Instruction* start : reverse(starts)) // so that each split moves few instructions
        addresses.push_back(BlockAddress::get(start->getParent()->splitBasicBlock(start)));
    if (addresses.empty())
        return;
    Constant* list = ConstantStruct::getAnon(addresses);
    auto* user =
        new GlobalVariable(module, list->getType(), true, GlobalValue::ExternalLinkage, list, "split.blocks");
    user->setSection("llvm.metadata"); // which is not written out
}

/// LLD reads and writes only what has a name, and `-` names the standard output.
class CapturedOutput {
public:
    CapturedOutput() { dup2(file_.descriptor(), STDOUT_FILENO); }
    CapturedOutput(const CapturedOutput&) = delete;
    CapturedOutput& operator=(const CapturedOutput&) = delete;
    ~CapturedOutput() { dup2(original_.descriptor(), STDOUT_FILENO); }

    std::string read() const {
        outs().flush();
        file_.rewind();
        return file_.read();
    }

private:
    File original_{dup(STDOUT_FILENO), "the standard output"};
    File file_ = File::inMemory("the linked object");
};

} // namespace

std::unique_ptr<TargetMachine> makeTargetMachine(StringRef triple, StringRef processor) {
    InitializeAllTargetInfos();
    if (Triple(triple).isAMDGCN()) {
        LLVMInitializeAMDGPUTarget();
        LLVMInitializeAMDGPUTargetMC();
        LLVMInitializeAMDGPUAsmPrinter();
        LLVMInitializeAMDGPUAsmParser();
    } else {
        LLVMInitializeX86Target();
        LLVMInitializeX86TargetMC();
        LLVMInitializeX86AsmPrinter();
        LLVMInitializeX86AsmParser();
    }
    std::string problem;
    const Target* target = TargetRegistry::lookupTarget(Triple(triple), problem);
    if (!target)
        throw Error(Error::Kind::CompilerFailed, problem);
    return std::unique_ptr<TargetMachine>(
        target->createTargetMachine(Triple(triple), processor, "", {}, Reloc::PIC_));
}

void retarget(llvm::Module& module, const TargetMachine& machine) {
    module.setTargetTriple(machine.getTargetTriple());
    module.setDataLayout(machine.createDataLayout());
    for (Function& function : module) {
        function.removeFnAttr("target-features");
        if (!function.isDeclaration())
            function.addFnAttr("target-cpu", machine.getTargetCPU());
    }
}

std::string emitObject(llvm::Module& module, TargetMachine& machine) {
    std::string errors;
    if (raw_string_ostream stream(errors); verifyModule(module, &stream))
        throw Error(Error::Kind::CompilerFailed, "the compiler made invalid code: " + errors.substr(0, 500));

    splitLongBlocks(module);
    SmallString<0> object;
    raw_svector_ostream stream(object);
    legacy::PassManager passes;
    machine.addPassesToEmitFile(passes, stream, nullptr, CodeGenFileType::ObjectFile);
    module.getContext().setDiagnosticHandlerCallBack(collectError, &errors);
    passes.run(module);
    module.getContext().setDiagnosticHandlerCallBack(nullptr);
    if (!errors.empty())
        throw Error(Error::Kind::Unsupported, errors);
    return std::string(object);
}

std::string linkSharedObject(ArrayRef<std::string> objects) {
    // All objects go in one archive, because a module may have more kernels than a process may open files.
    std::vector<NewArchiveMember> members;
    for (const std::string& object : objects)
        members.emplace_back(MemoryBufferRef(object, "kernel.o"));
    File archive = File::inMemory("the kernels' objects");
    archive.write(cantFail(writeArchiveToBuffer(members, SymtabWritingMode::NoSymtab, object::Archive::K_GNU,
                                                true, false))
                      ->getBuffer());

    std::string path = "/proc/self/fd/" + std::to_string(archive.descriptor());
    std::string errors;
    raw_string_ostream stream(errors);
    CapturedOutput output;
    lld::Result result =
        lld::lldMain({"ld.lld", "-shared", "--threads=1", "--whole-archive", path.c_str(), "-o", "-"}, stream,
                     stream, {{lld::Gnu, lld::elf::link}});
    if (result.retCode != 0)
        throw Error(Error::Kind::CompilerFailed, errors);
    return output.read();
}

} // namespace heddle::ptx
