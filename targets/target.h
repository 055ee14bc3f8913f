#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <vector>

#include "graph/graph.h"
#include "outcome/outcome.h"
#include "outcome/target_spec.h"

namespace tensift {

// Lists of ATen operators, by what they are lists of.
using OperatorTables = std::map<std::string, std::set<std::string>>;

// A compiler under test.
class Target {
 public:
  virtual ~Target() = default;

  // Runs the program eagerly and compiled, and judges the two.
  virtual Outcome run(const Graph& graph) = 0;
  virtual Environment environment() = 0;
};

// A target inside a worker, where it can also tell what parts of the compiler have run.
class LocalTarget : public Target {
 public:
  // Those reached for the first time since the last call: edges of builtin, lines of torch.
  virtual std::vector<uint32_t> takeNewCoverage() = 0;
};

}  // namespace tensift
