#pragma once

#include <vector>

#include "graph/ir/graph.h"
#include "outcome/outcome.h"
#include "outcome/run_overrides.h"
#include "support/json.h"

namespace tensift {

// Not the compiler, but its decompositions and meta kernels run directly, which takes milliseconds.
inline constexpr std::string_view kPrecheckStage = "precheck";

// In a batch, a program with this many calls is compiled once. Calls that its guards refuse are left to eager.
inline constexpr size_t kManyCalls = 6;

// A choice of the compiler's that it had not made before, such as to fuse these two operators.
struct Decision {
  uint32_t hash = 0;
  // The results of the joined graph that it was about, as far as they are known.
  std::vector<std::string> values;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Decision, hash, values)

// Independent programs that are compiled as one graph, since much of the cost of compiling does not grow with its size.
struct Pack {
  // They have the same settings. One with fewer calls than another repeats its first.
  std::vector<Graph> members;
  // These three as for RunOverrides. The first may also be kPrecheckStage.
  std::string stopAfter{};
  std::vector<std::string> without{};
  Shortcut shortcut = Shortcut::None;

  Graph joined() const;
  // Of what the joined graph gave, under the member's own numbering.
  RunResult partOf(const RunResult& whole, size_t member) const;
  // The member that the decision was about, without the nodes that it did not need. Nothing if it names no value.
  std::optional<std::pair<size_t, Graph>> earnerOf(const Decision& decision) const;
};

struct PackResult {
  // One for each member, or none if several have failed as one.
  std::vector<Outcome> outcomes{};
  Outcome joint{};
  // Hashes of the compiler's lines, of its decisions and kinds of generated code, and of the lines in focus. Only those
  // in focus are reported for each pack that reaches them.
  std::vector<uint32_t> lines{};
  std::vector<uint32_t> signals{};
  std::vector<uint32_t> focus{};
  // From the precheck: hashes of what Inductor would write code for.
  std::vector<uint32_t> lowered{};
  std::vector<Decision> decisions{};
};

void to_json(Json& json, const Pack& pack);
void from_json(const Json& json, Pack& pack);
void to_json(Json& json, const PackResult& result);
void from_json(const Json& json, PackResult& result);

}  // namespace tensift
