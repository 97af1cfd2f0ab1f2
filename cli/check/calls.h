#pragma once

#include "cli/inputs/inputs.h"

#include <map>
#include <set>

namespace heddle::cli {

/// Compares what files import with what Heddle's libraries can do.
class CallCheck {
public:
    struct Call {
        std::string_view library, name;
    };

    explicit CallCheck(const std::deque<Input>& inputs);

    /// Those that one of our libraries does not export, or exports only to say that they are not supported.
    std::vector<Call> lackingFor(const Input& input);

private:
    struct Offer {
        explicit Offer(const std::filesystem::path& library);

        MappedFile file;
        std::set<std::string_view> exported, lacking;
    };

    std::map<std::filesystem::path, Offer> offers_;
    std::set<std::string_view> definedByInputs_; ///< of the names that look like the driver's
};

} // namespace heddle::cli
