#pragma once

#include "fuzz/generate/builder.h"

namespace tensift {

inline constexpr double kInvalidRate = 0.03;

// Makes one mistake of the kind that users make, and repairs nothing: a wrong argument, dtype, size or index. It is
// taken back if eager lets it pass, since a kernel that has not checked its arguments defines no result.
void injectInvalidArgument(Graph& graph, Random& random, const TrialHook& onTrial);

// With that dtype in place of its first input's. Nothing if eager accepts it.
std::optional<Graph> withRejectedDType(Graph graph, DType dtype, const TrialHook& onTrial);

}  // namespace tensift
