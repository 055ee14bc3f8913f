#pragma once

#include <set>
#include <string>

#include "graph/ir/program.h"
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
  // For a bug of eager that plain PyTorch has survived.
  bool callsTensift = false;
};

// The campaign that found a bug.
struct Provenance {
  uint64_t seed = 0;
  std::string options{};
  std::string generator{};
};

// A failing program, and what experiments have shown about it.
struct Finding {
  TargetSpec target{};
  Environment environment{};
  // The simplest that fails so far, and its outcome.
  Program program{};
  Outcome outcome{};
  // Until it is confirmed: the program with the others that were compiled in one graph with it.
  std::optional<Program> pack{};
  // Until it is minimal: the cures of other bugs, which would hide it or take its place in a reduction.
  std::vector<std::string> without{};
  int64_t opsBefore = 0;
  double repeatRate = 1;
  bool reduced = false;
  Bisection bisection{};
  // It looks like a known bug, but that bug's own program passes on its compiler.
  bool isUnlikeKnown = false;
  Repro repro{};
  std::string collectedEnvironment{};
  std::optional<Provenance> provenance{};
  // For one from a user's own program, and never in a report. The workaround was proved on that program.
  SourceMap source{};
  std::string scriptWorkaround{};

  // How often to run it before it counts as gone.
  int tries() const { return repeatRate < 1 ? std::max<int>(kTriesOfAFlakyBug, 2 / std::max(repeatRate, 0.1)) : 1; }
  std::vector<SourcePlace> sourceOfOperators() const;
  // "FILE:LINE".
  std::vector<std::string> sourceLines() const;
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
  bool dismisses() const { return status == kIgnored || status == kDuplicate; }
};

inline constexpr std::string_view kFixed = "fixed";
inline constexpr std::string_view kStillThere = "still-there";
inline constexpr std::string_view kChanged = "changed";
// On another compiler than the bug's own. This status is never stored.
inline constexpr std::string_view kNotThere = "not-there";

struct Retest {
  int64_t at = 0;
  std::string release{};
  // One of those above.
  std::string status{};

  auto operator<=>(const Retest&) const = default;
};

// What triage does next. The numbers are stored. From `Reduce` on, a case is listed.
enum class Step { Confirm, Retry, Attribute, Reduce, Explain, Done };

// A finding in a store, where it stays whichever bug it turns out to belong to.
struct Case : Finding {
  std::string id{};
  std::string signature{};
  Step next = Step::Confirm;
  // The runs in which it has not shown, until it is confirmed.
  int misses = 0;
  // The id of a case with the same cause, if there is one.
  std::string sameAs{};
  // Hits are counted for each store that had some, so that merging twice adds nothing.
  std::map<std::string, int64_t> hitsByOrigin{};
  std::string firstSeen{};
  std::string lastSeen{};
  int64_t foundAt = 0;
  Mark mark{};
  std::set<Retest> retests{};
  // Under which it was stored before, here or in a store that was merged in.
  std::set<std::string> formerIds{};

  Finding& finding() { return *this; }
  const Finding& finding() const { return *this; }
};

}  // namespace tensift
