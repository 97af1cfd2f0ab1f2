#include "ptx/passes/pipeline.h"

#include <llvm/Passes/PassBuilder.h>

namespace heddle::ptx {

using namespace llvm;

namespace {

struct PassRunner {
    explicit PassRunner(TargetMachine* machine) : builder(machine) {
        builder.registerModuleAnalyses(modules);
        builder.registerCGSCCAnalyses(callGraph);
        builder.registerFunctionAnalyses(functions);
        builder.registerLoopAnalyses(loops);
        builder.crossRegisterProxies(loops, functions, callGraph, modules);
    }

    PassBuilder builder;
    LoopAnalysisManager loops;
    FunctionAnalysisManager functions;
    CGSCCAnalysisManager callGraph;
    ModuleAnalysisManager modules;
};

void runPasses(llvm::Function& function, StringRef pipeline) {
    PassRunner runner(nullptr);
    FunctionPassManager passes;
    cantFail(runner.builder.parsePassPipeline(passes, pipeline));
    passes.run(function, runner.functions);
}

} // namespace

void runPasses(llvm::Module& module, StringRef pipeline, TargetMachine& machine) {
    PassRunner runner(&machine);
    ModulePassManager passes;
    cantFail(runner.builder.parsePassPipeline(passes, pipeline));
    passes.run(module, runner.modules);
}

void simplify(llvm::Function& function) {
    runPasses(function, "sroa,early-cse,instsimplify,simplifycfg,early-cse,adce");
}

void tidy(llvm::Function& function) {
    runPasses(function, "instsimplify,early-cse,adce,unreachableblockelim");
}

void dumpStage(const llvm::Module& module, StringRef stage) {
    if (stage == std::getenv("HEDDLE_DUMP_IR"))
        module.print(errs(), nullptr);
}

} // namespace heddle::ptx
