#include "libcuda/core/module.h"

#include "libcuda/core/library.h"
#include "libcuda/core/reference.h"
#include "support/settings.h"

namespace heddle::cuda {

Function::Function(Module& module, size_t index)
    : module_(module.shared()), code_(module.program().code(index, module.context().device())),
      settings_(&code_.settings()) {}

std::shared_ptr<Function> Function::resolve(CUfunction handle, Context* context) {
    if (auto function = find(handle))
        return function;
    auto kernel = Kernel::from(reinterpret_cast<CUkernel>(handle));
    return kernel->functionIn(context ? *context : Context::current());
}

uint32_t Function::residentBlocks(uint64_t threadsPerBlock, uint64_t dynamicSharedBytes) const {
    if (threadsPerBlock > code_.maxThreadsPerBlock() || dynamicSharedBytes > maxDynamicSharedBytes())
        return 0;
    return code_.load().kernel->residentBlocks(threadsPerBlock, dynamicSharedBytes);
}

Module::Module(Context& context, std::shared_ptr<Program> program, Owner owner)
    : context_(context.shared()), program_(std::move(program)), owner_(owner),
      variables_(program_->ptx(), program_->managedVariables(), context),
      functions_(program_->kernelCount()) {}

std::shared_ptr<Module> Module::load(Context& context, std::shared_ptr<Program> program, Owner owner) {
    if (settings().eagerLoading)
        program->loadAll(context.device());
    auto module = create(context, std::move(program), owner);
    context.adopt(module);
    return module;
}

void Module::unload() {
    Context::drainAll();
    if (context_->active())
        context_->stickyError(); // reports a fault while its kernel still has a name
    context_->dispose(*this);
}

void Module::close() {
    functions_.closeAll();
    references_.closeAll();
    Object::close();
}

std::shared_ptr<Reference> Module::reference(size_t variable) {
    return references_.at(variable, *this);
}

} // namespace heddle::cuda
