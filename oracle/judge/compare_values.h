#pragma once

#include "oracle/judge/reference_runs.h"
#include "outcome/outcome.h"

namespace tensift {

inline constexpr const char* kCannotRerun =
    "the results differ, but LibTorch cannot run the program to tell whether rounding explains it";

// Ok, Inconclusive or Mismatch for two tensors of one type.
Outcome compareValues(const Slot& slot, const Tensor& eager, const Tensor& compiled, ReferenceRuns& references);

}  // namespace tensift
