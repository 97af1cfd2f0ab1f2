// NVTX from many threads at once, which end with ranges still open.

#include "support/file.h"
#include "support/trace/trace.h"

#include <gtest/gtest.h>
#include <nvtx3/nvToolsExt.h>

#include <thread>

namespace heddle {
namespace {
}
}
