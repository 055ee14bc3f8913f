#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <vector>

#include "graph/graph.h"
#include "outcome/outcome.h"
#include "outcome/probe.h"
#include "outcome/target_spec.h"
#include "support/error.h"

namespace tensift {

// Lists of ATen operators, by what they are lists of.
using OperatorTables = std::map<std::string, std::set<std::string>>;

// A compiler under test.
class Target {
 public:
  virtual ~Target() = default;

  // Runs the program eagerly and compiled, and judges the two.
  virtual Outcome run(const Graph& graph, const Probe& probe) = 0;
  Outcome run(const Graph& graph) { return run(graph, {}); }
  virtual Environment environment() = 0;
};

// A target inside a worker, where it can also tell what parts of the compiler have run.
class LocalTarget : public Target {
 public:
  // For a campaign, in which costly steps are worth it for some programs only.
  virtual Outcome explore(const Graph& graph) = 0;
  // The edges reached for the first time since the last call.
  virtual std::vector<uint32_t> takeNewCoverage(size_t programSize) = 0;
};

// For generated programs: one with an option that this release refuses, or a tensor that cannot be compared, is no
// reason to stop. Call `environment` first, so that what is wrong with the target itself is thrown there.
template <typename Run>
Outcome runOrDecline(const Run& run) {
  try {
    return run();
  } catch (const InputError& error) {
    return {Verdict::Unsupported, error.what()};
  }
}

}  // namespace tensift
