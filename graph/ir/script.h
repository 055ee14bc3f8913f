#pragma once

#include <string>
#include <vector>

namespace tensift {

// A Python program that uses torch.compile, with what it needs of the place that it came from.
struct Script {
  std::string source;
  // The file that it was read from, beside which it finds its modules. Empty for standard input.
  std::string origin{};
  std::string directory{};
  std::vector<std::string> arguments{};
  // For one that a generator has written: the templates that its bug needs, in order of their names.
  std::vector<std::string> constructs{};
};

}  // namespace tensift
