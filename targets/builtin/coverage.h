#pragma once

#include <cstdint>
#include <span>

#include "outcome/outcome.h"

// What has run of compiler/, the only folder that is instrumented.
namespace tensift {

std::span<uint8_t> edgeCounters();

// Empty in a stripped program.
Reached linesOfCountedEdges();

}  // namespace tensift
