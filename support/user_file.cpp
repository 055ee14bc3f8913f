#include "support/user_file.h"

#include <fmt/format.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <fstream>

#include "support/error.h"

namespace tensift {

std::string readUserFile(const std::string& path, size_t maxMegabytes) {
  const auto refuse = [&](std::string_view cause) {
    throw InputError(fmt::format("cannot read {}: {}", path == "-" ? "standard input" : path, cause));
  };
  std::ifstream file(path == "-" ? "/dev/stdin" : path, std::ios::binary);
  if (!file) refuse(std::strerror(errno));
  std::string text;
  std::array<char, 1 << 16> chunk{};
  while (file.read(chunk.data(), chunk.size()).gcount() > 0) {
    text.append(chunk.data(), file.gcount());
    if (text.size() > maxMegabytes << 20U) refuse(fmt::format("it is larger than {} MB", maxMegabytes));
  }
  if (file.bad()) refuse(errno == EISDIR ? "it is a folder" : std::strerror(errno));
  return text;
}

}  // namespace tensift
