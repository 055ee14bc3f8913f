#pragma once

#include <map>
#include <string_view>

namespace tensift {

// Files of the source tree that the build puts into the binary, by their path in the tree.
const std::map<std::string_view, std::string_view>& embeddedFiles();

}  // namespace tensift
