#pragma once

#include "store/bug.h"

namespace tensift {

// Without home folders and the user's name. A path into an installed package starts at the package.
std::string withoutPrivatePaths(const std::string& text);

// For reports and pages. A private script is left out with all that may quote it, and any other loses its folders and
// arguments.
Bug publicFormOf(Bug bug);

// With ~ for the home folder, and otherwise whole.
std::string fromHome(const std::string& path);

}  // namespace tensift
