#pragma once

#include "outcome/outcome.h"

namespace tensift {

// The verdict on an error that is no bug: an open refusal of the compiler's, or a limit or fault of tensift's own.
// Nothing for any other error.
std::optional<Outcome> judgeRefusal(const Failure& failure);

}  // namespace tensift
