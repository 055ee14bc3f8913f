#pragma once

#include <functional>
#include <map>
#include "graph/ir/script.h"
#include "outcome/bisection.h"
#include "targets/supervised_target.h"

namespace tensift {

// What a script compiles with, which only running it tells.
struct ScriptSettings {
  std::string backend;
  // The names of the `options` that it gives the compiler.
  std::vector<std::string> options{};
  // Statements that each undo something that it has set.
  std::vector<std::string> undoings{};
};

// Runs one bug under overrides, for a target to find its stage with.
class Bisector {
 public:
  struct Subject {
    SupervisedTarget& target;
    const Graph& graph;
    // Null for a graph.
    const Script* script;
    const Outcome& outcome;
    // How often a flaky one is run before it counts as gone.
    int tries;
    // A script ignores the graph.
    std::function<Outcome(const Graph&, const RunOverrides&)> runOnce;
    std::function<ScriptSettings()> watchScript;
  };

  explicit Bisector(Subject subject) : bug(std::move(subject)) {}

  Outcome runInstead(const Graph& graph, const RunOverrides& overrides = {}) const;
  // Each set of overrides is run once.
  const Outcome& run(const RunOverrides& overrides);
  bool fails(const RunOverrides& overrides);
  bool cures(const RunOverrides& overrides) { return isCure(run(overrides).verdict); }
  bool isCure(Verdict verdict) const { return verdict == (bug.outcome.eagerRejects ? Verdict::Invalid : Verdict::Ok); }
  Variant variant(std::string name, const RunOverrides& overrides) {
    return {std::move(name), run(overrides).verdict, fails(overrides)};
  }

  const Subject bug;

 private:
  std::map<std::string, Outcome> outcomes_;
};

}  // namespace tensift
