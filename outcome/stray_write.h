#pragma once

#include <string_view>

namespace tensift {

// The type of the failure when eager writes beside a tensor. Only tensift's own allocator notices that.
inline constexpr std::string_view kStrayWrite = "OutOfBoundsWrite";

}  // namespace tensift
