#pragma once

#include "targets/bisector.h"

namespace tensift {

// The stages of torch.compile, each of which does all that the one before it does.

Bisection climbLadder(Bisector& bisector);
RunOverrides lowestFailingRung(Bisector& bisector);

}  // namespace tensift
