#include "cli/trace/record.h"

#include "cli/child.h"
#include "cli/trace/timeline.h"
#include "support/log.h"
#include "support/trace/trace.h"

#include <fstream>

namespace heddle::cli {
namespace {

namespace fs = std::filesystem;

void convert(const fs::path& spool, const File& output, uint64_t start) {
    uint64_t end = trace::now();
    ChromeWriter writer(output, start);
    Timeline timeline(writer);
    std::ifstream events(spool, std::ios::binary);
    auto next = [&]() -> std::optional<trace::Event> {
        try {
            return trace::decode(events);
        } catch (const std::runtime_error& error) {
            log::report("the trace is cut short: {}", error.what());
            return std::nullopt;
        }
    };
    // A descendant that lives on could keep the end of the spool ahead of us for ever.
    for (auto event = next(); event && event->start <= end; event = next())
        timeline.add(std::move(*event));
    timeline.finish(end);
    writer.finish();
    std::fputs(timeline.summary().c_str(), stderr);
}

} // namespace

int record(const fs::path& output, const std::function<int()>& become) {
    int status = 0;
    {
        Spool spool(trace::spoolVariable);
        File file = File::create(output);
        uint64_t start = trace::now();
        status = runChild(become);
        convert(spool.path(), file, start);
    }
    return endLike(status);
}

} // namespace heddle::cli
