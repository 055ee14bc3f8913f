#pragma once

#include <string>

namespace tensift {

// "-" is standard input. Throws InputError for a file of more than that, without reading the rest.
std::string readUserFile(const std::string& path, size_t maxMegabytes);

}  // namespace tensift
