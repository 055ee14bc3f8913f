#pragma once

#include <string>

#include "graph/graph.h"
#include "graph/script.h"
#include "outcome/bisection.h"
#include "outcome/signature.h"
#include "outcome/target_spec.h"

namespace tensift {

// Heap corruption shows only now and then.
inline constexpr int kTriesOfAFlakyBug = 3;

// Which repro a bug has.
struct Repro {
  // For a script. A graph's is made from the graph.
  std::string source{};
  // With torch.randn in place of the graph's own values.
  bool drawsInputs = false;
  // Without helper functions, where the graph allows that.
  bool isFlat = false;
  // The bundled LibTorch rejects the program, so a release may fix the bug by rejecting it too.
  bool allowsRejection = false;
  // In a fresh interpreter, if it was run in one.
  std::optional<bool> fails{};
};

// A failure that a fresh worker has repeated.
struct Bug {
  std::string signature{};
  TargetSpec target;
  Environment environment{};
  // The simplest failing graph so far, and its outcome.
  Graph graph{};
  Outcome outcome{};
  int64_t opsBefore = 0;
  double repeatRate = 1;
  // False while minimizing is under way, and if it was interrupted.
  bool reduced = false;
  // The store keeps these three.
  int64_t hits = 0;
  std::string firstSeen{};
  std::string lastSeen{};
  // In place of the graph, where no graph keeps the failure; and the operators of its failing call.
  std::optional<Script> script{};
  std::vector<std::string> scriptOperators{};
  // These three come once it is minimal.
  Bisection bisection{};
  Repro repro{};
  std::string collectedEnvironment{};

  std::string id() const { return bugId(signature); }
  // How often to run it before it counts as gone.
  int tries() const { return repeatRate < 1 ? kTriesOfAFlakyBug : 1; }
  std::vector<std::string> operators() const {
    std::vector<std::string> names = scriptOperators;
    for (const Node& node : graph.nodes) names.push_back(node.op);
    return names;
  }
};

// A failure that is yet to be confirmed.
struct PendingFinding {
  int64_t row = 0;
  Graph graph;
  Outcome outcome;
};

}  // namespace tensift
