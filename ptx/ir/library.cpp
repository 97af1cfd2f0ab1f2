#include "ptx/ir/library.h"

#include "ptx/ir/builtins.h"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/Module.h>
#include <llvm/Linker/Linker.h>

asm(".pushsection .rodata\n"
    ".balign 8\n"
    "heddleLibraryStart: .incbin \"" HEDDLE_LIBRARY_BITCODE "\"\n"
    "heddleLibraryEnd:\n"
    ".popsection");
extern "C" const char heddleLibraryStart[], heddleLibraryEnd[];

namespace heddle::ptx {

using namespace llvm;

namespace {

constexpr StringLiteral prefix = "heddle_";

std::string symbolOf(StringRef name) {
    return (prefix + name).str();
}

} // namespace

Value* callLibrary(IRBuilderBase& ir, StringRef name, llvm::Type* result, ArrayRef<Value*> operands) {
    auto types = to_vector(map_range(operands, [](Value* operand) { return operand->getType(); }));
    llvm::Module& module = *ir.GetInsertBlock()->getModule();
    return ir.CreateCall(module.getOrInsertFunction(symbolOf(name), FunctionType::get(result, types, false)),
                         operands);
}

bool isLibraryCall(const Value& value, StringRef name) {
    const auto* call = dyn_cast<CallInst>(&value);
    StringRef callee = call ? call->getCalledOperand()->getName() : "";
    return callee.consume_front(prefix) && callee == name;
}

void replaceLibraryCalls(llvm::Module& module, StringRef name,
                         function_ref<Value*(IRBuilderBase&, ArrayRef<Value*>)> emit) {
    llvm::Function* function = module.getFunction(symbolOf(name));
    if (!function)
        return;
    for (User* user : make_early_inc_range(function->users())) {
        auto* call = cast<CallInst>(user);
        IRBuilder<> ir(call);
        call->replaceAllUsesWith(emit(ir, SmallVector<Value*>(call->args())));
        call->eraseFromParent();
    }
    function->eraseFromParent();
}

void useNativeHalfConversions(llvm::Module& module) {
    replaceLibraryCalls(module, "from_f16", [](IRBuilderBase& ir, ArrayRef<Value*> operands) {
        return ir.CreateFPExt(ir.CreateBitCast(operands[0], ir.getHalfTy()), ir.getFloatTy());
    });
    replaceLibraryCalls(module, "to_f16", [](IRBuilderBase& ir, ArrayRef<Value*> operands) {
        return ir.CreateBitCast(ir.CreateFPTrunc(operands[0], ir.getHalfTy()), ir.getInt16Ty());
    });
}

void linkLibrary(llvm::Module& module) {
    MemoryBufferRef bitcode(StringRef(heddleLibraryStart, heddleLibraryEnd - heddleLibraryStart), "library");
    std::unique_ptr<llvm::Module> library = cantFail(getLazyBitcodeModule(bitcode, module.getContext()));
    // Clang needed some target to compile for, but the code is portable.
    cantFail(library->materializeMetadata());
    if (NamedMDNode* flags = library->getModuleFlagsMetadata())
        flags->eraseFromParent();
    library->setTargetTriple(module.getTargetTriple());
    library->setDataLayout(module.getDataLayout());

    declareBuiltins(module);
    Linker::linkModules(module, std::move(library), Linker::LinkOnlyNeeded,
                        [](llvm::Module& linked, const StringSet<>& names) {
                            for (StringRef name : names.keys())
                                if (llvm::Function* function = linked.getFunction(name);
                                    function && !function->empty())
                                    function->setLinkage(GlobalValue::InternalLinkage);
                        });
}

} // namespace heddle::ptx
