#pragma once

#include <string>

namespace tensift {

// In Python's order of versions: 2.16.0.dev20260901, 2.16.0a0, 2.16.0rc1, 2.16, 2.16.1.
bool isOlderRelease(const std::string& a, const std::string& b);

}  // namespace tensift
