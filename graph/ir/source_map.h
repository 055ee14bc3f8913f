#pragma once

#include <map>
#include <string>

namespace tensift {

// Where a value of a captured graph comes from in the user's program.
struct SourcePlace {
  // Empty for an input.
  std::string file{};
  int line = 0;
  // The path of the module that computes it, such as "self.layers[1].mlp"; or the input's own name.
  std::string name{};
  // Around the line: "layers:SmoothedMLP.forward".
  std::string function{};
};

// By the name of the value. A reduction keeps those.
using SourceMap = std::map<std::string, SourcePlace>;

}  // namespace tensift
