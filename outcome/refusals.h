#pragma once

#include "outcome/outcome.h"

namespace tensift {

// Two of the rules by which a compiler may decline a program.
inline constexpr std::string_view kBackendsRefusal = "the backend's own refusal";
inline constexpr std::string_view kNotImplemented = "stated as not implemented";

// The verdict on an error that is no bug: an open refusal of the compiler's, or a limit or fault of tensift's own.
// Nothing for any other error.
std::optional<Outcome> judgeRefusal(const Failure& failure);

}  // namespace tensift
