#pragma once

#include <optional>

#include "graph/ir/tensor.h"
#include "support/json.h"

namespace tensift {

// By what share two descriptions of a Python value differ, if rounding in a tensor of that dtype can explain it.
std::optional<double> roundingBetween(const Json& eager, const Json& compiled, DType precision);

}  // namespace tensift
