#pragma once

#include "oracle/eager/aten.h"
#include "oracle/numerics/variation.h"

namespace tensift {

// Writes into `indices`, the call's own, each claimed one that picks an equal element, or of which that cannot be told.
void adoptTiedIndices(const BoundCall& call, const ClaimedIndices& claimed, const at::Tensor& indices);

}  // namespace tensift
