#include "ptx/module.h"

#include "ptx/cache/hash.h"
#include "ptx/isa/decoder.h"
#include "ptx/layout.h"
#include "ptx/syntax/opaque.h"
#include "ptx/syntax/parser.h"
#include "support/text.h"

namespace heddle::ptx {
namespace {

Variable describeVariable(const Declaration& declaration) {
    Variable variable{.name = std::string(declaration.name),
                      .size = declaration.size,
                      .alignment = declaration.alignment,
                      .constant = declaration.space == Space::Const,
                      .managed = declaration.managed,
                      .handleKind = handleKindOf(declaration.type),
                      .initialBytes = declaration.initialBytes};
    for (const AddressInitializer& address : declaration.initialAddresses) {
        const auto& index = address.variable->tableIndex;
        if (!index)
            invalid(declaration.position,
                    format("'{}' holds the address of '{}', which the module does not define",
                           declaration.name, address.variable->name));
        variable.relocations.push_back({address.offset, *index, address.addend, address.byte});
    }
    return variable;
}

} // namespace

Module::Module(std::string text) : text_(std::move(text)) {
    Outline outline = parseOutline(text_);
    hash_ = hashOf(text_);
    architecture_ = outline.architecture;
    for (const Declaration* variable : outline.deviceVariables)
        variables_.push_back(describeVariable(*variable));

    checkInstructions(outline);
    for (const Function& function : outline.functions)
        if (function.isKernel && !function.body.empty())
            kernels_.push_back(describeKernel(function));
}

} // namespace heddle::ptx
