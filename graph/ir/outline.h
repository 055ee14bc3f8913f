#pragma once

#include "graph/ir/graph.h"
#include "graph/ir/source_map.h"

namespace tensift {

// The operators of a call of any size, without its tensors. It cannot run as a whole; parts are cut out of it.
struct Outline {
  // Its settings and nodes.
  Graph graph;
  // For each operand and result by name, a seeded input that looks like it.
  std::map<std::string, Input> values{};
};

// What a user's script compiles or exports. No two of its values have one name.
struct Model {
  std::vector<Outline> outlines;
  SourceMap source;
};

}  // namespace tensift
