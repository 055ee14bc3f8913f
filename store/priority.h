#pragma once

#include "store/case.h"

namespace tensift {

enum class Priority { High, Normal, Low };

inline constexpr auto kPriorityNames = std::to_array<std::string_view>({"high", "normal", "low"});

inline std::string_view nameOf(Priority priority) { return kPriorityNames[static_cast<size_t>(priority)]; }

struct Ranking {
  Priority priority;
  std::string reason;
};

// As PyTorch's maintainers would rank it: by its harm, and by how ordinary its inputs are. A script's are a user's own.
Ranking rankingOf(const Finding& bug);

}  // namespace tensift
