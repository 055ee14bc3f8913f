#pragma once

#include <set>
#include <string>

#include "graph/ir/graph.h"
#include "graph/ir/script.h"
#include "graph/ir/source_map.h"
#include "outcome/bisection.h"
#include "outcome/signature.h"
#include "targets/target_spec.h"

namespace tensift {

// Heap corruption shows only now and then.
inline constexpr int kTriesOfAFlakyBug = 3;

// In the environment of a bug that was found without a GPU: the one that has shown it too.
inline constexpr std::string_view kConfirmedOn = "confirmed on";

// Which repro a bug has.
struct Repro {
  // For a script, and for a graph of which only a larger form fails by itself. Else it is made from the graph.
  std::string source{};
  // With torch.randn in place of the graph's own values.
  bool drawsInputs = false;
  // Without helper functions, where the graph allows that.
  bool isFlat = false;
  // The bundled LibTorch rejects the program, so a release may fix the bug by rejecting it too.
  bool allowsRejection = false;
  // In a fresh interpreter, if it was run in one.
  std::optional<bool> fails{};
  // For a wrong result of eager: against eager on contiguous operands, with no compiler.
  bool comparesLayouts = false;
};

// The campaign that found a bug.
struct Provenance {
  uint64_t seed = 0;
  std::string options{};
  // Empty if the finding has waited from one campaign to the next.
  std::string generator{};
};

inline constexpr std::string_view kReported = "reported";
inline constexpr std::string_view kIgnored = "ignored";
inline constexpr std::string_view kDuplicate = "duplicate";

// What the user has said about a bug. Times are in microseconds since 1970.
struct Mark {
  int64_t at = 0;
  // One of the three above, or empty.
  std::string status{};
  // The address of the report, or the id of the other bug.
  std::string reference{};

  auto operator<=>(const Mark&) const = default;
};

inline constexpr std::string_view kFixed = "fixed";
inline constexpr std::string_view kStillThere = "still-there";
inline constexpr std::string_view kChanged = "changed";
// On another compiler than its own. This one is never stored.
inline constexpr std::string_view kNotThere = "not-there";

struct Retest {
  int64_t at = 0;
  std::string release{};
  // One of those above.
  std::string status{};

  auto operator<=>(const Retest&) const = default;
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
  std::optional<Provenance> provenance{};
  // For one from a user's own program, and never in a report. The workaround was proved on that program.
  SourceMap source{};
  std::string scriptWorkaround{};
  // The store keeps the rest. Hits are counted for each store that had some, so that merging twice adds nothing.
  std::map<std::string, int64_t> hitsByOrigin{};
  int64_t foundAt = 0;
  Mark mark{};
  std::set<Retest> retests{};
  // Under which it was stored before, here or in a store that was merged in.
  std::set<std::string> formerIds{};
  // Other minimal graphs with this signature.
  std::set<std::string> otherPrograms{};
  // Ids. These two follow from what else the store holds; see store/causes.h.
  std::string listedUnder{};
  std::vector<std::string> sameCause{};

  std::string id() const { return bugId(signature); }
  // How often to run it before it counts as gone.
  int tries() const { return repeatRate < 1 ? std::max<int>(kTriesOfAFlakyBug, 2 / std::max(repeatRate, 0.1)) : 1; }
  // Any graph is simpler than a script.
  std::pair<bool, size_t> size() const {
    return {script.has_value(), script ? std::ranges::count(script->source, '\n') : graph.nodes.size()};
  }
  std::vector<std::string> operators() const {
    std::vector<std::string> names = script && !script->constructs.empty() ? script->constructs : scriptOperators;
    for (const Node& node : graph.nodes) names.push_back(node.op);
    return names;
  }
  std::vector<SourcePlace> sourceOfOperators() const {
    std::vector<SourcePlace> places;
    for (const Node& node : graph.nodes) {
      if (const auto place = source.find(node.results.front()); place != source.end()) places.push_back(place->second);
    }
    return places;
  }
  // "FILE:LINE".
  std::vector<std::string> sourceLines() const {
    std::vector<std::string> lines;
    for (const SourcePlace& place : sourceOfOperators()) lines.push_back(place.file + ":" + std::to_string(place.line));
    return lines;
  }
};

// A failure that is yet to be confirmed.
struct PendingFinding {
  int64_t row = 0;
  Graph graph;
  Outcome outcome;
};

}  // namespace tensift
