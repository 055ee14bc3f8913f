#pragma once

#include "targets/target_kind.h"

namespace tensift {

// The stages of torch.compile with the program's backend.
Ladder torchLadder(const LadderSubject& subject);

}  // namespace tensift
