#pragma once

#include <string>

namespace tensift {

// Without home folders and the user's name. A path into an installed package starts at the package.
std::string withoutPrivatePaths(const std::string& text);

// With ~ for the home folder, and otherwise whole.
std::string fromHome(const std::string& path);

}  // namespace tensift
