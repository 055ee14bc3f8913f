#pragma once

#include "oracle/witness.h"
#include "outcome/outcome.h"

namespace tensift {

// Ok, Inconclusive or Mismatch for two tensors of one type.
Outcome compareValues(const Slot& slot, const Tensor& eager, const Tensor& compiled, Witness& witness);

}  // namespace tensift
