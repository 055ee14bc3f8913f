#pragma once

#include <string>

namespace tensift {

// Without home folders and the user's name. A path into an installed package starts at the package.
std::string withoutPrivatePaths(const std::string& text);

}  // namespace tensift
