#include "triage/bisect.h"

#include "capture/capture.h"
#include "compiler/context.h"
#include "emit/python.h"
#include "graph/ops/catalogue.h"
#include "support/release.h"
#include "targets/bisector.h"
#include "targets/target_kind.h"
#include "targets/torch/release.h"

namespace tensift {
namespace {

Bisector bisectorOf(SupervisedTarget& target, const Bug& bug, int tries) {
  const auto runOnce = [&](const Graph& graph, const RunOverrides& overrides) {
    if (&graph == &bug.graph) return runBug(target, bug, overrides);
    return runBug(target, {.target = bug.target, .graph = graph, .outcome = bug.outcome, .script = bug.script},
                  overrides);
  };
  const auto watchScript = [&] {
    const Capture capture = runScript(target, *bug.script, {}, GraphsWanted::None, {bug.outcome});
    return ScriptSettings{capture.settings.backend, capture.options, capture.undoings};
  };
  return Bisector({target, bug.graph, bug.script ? &*bug.script : nullptr, bug.outcome, tries, runOnce, watchScript});
}

// With two unlike stand-ins, since a rewrite may hold for a few related operators.
std::vector<std::string> bystandersIn(SupervisedTarget& target, const Bug& bug) {
  constexpr size_t kMaxOperators = 6;
  const std::vector<Node>& nodes = bug.graph.nodes;
  std::vector<std::string> names;
  if (!bug.outcome.mismatch || !needsCulprit(bug.outcome) || nodes.size() < 2 || nodes.size() > kMaxOperators)
    return names;
  for (size_t i = 0; i < nodes.size(); ++i) {
    const Operator* row = findOperator(nodes[i].op);
    if (row == nullptr || !row->isPointwise() || nodes[i].results.size() != 1 || nodes[i].operands().size() != 1)
      continue;
    const auto failsWith = [&](std::string op) {
      Bug other = bug;
      op += nodes[i].mutates() ? "_" : "";
      other.graph.nodes[i] = {nodes[i].results, op, {{"", {Ref{nodes[i].operands().front()}}}}};
      return op == nodes[i].op || isSameFailure(runUntilItFails(target, other), bug.outcome);
    };
    if (failsWith("neg") && failsWith("cos")) names.push_back(nodes[i].op);
  }
  return names;
}

}  // namespace

Outcome runBug(SupervisedTarget& target, const Bug& bug, RunOverrides overrides) {
  overrides.forks = bug.outcome.isDeath();
  overrides.limitsReruns = true;
  try {
    if (!bug.script) return target.run(bug.graph, overrides);
    const Trial trial{overrides.changesCompiler() ? std::optional(bug.outcome) : std::nullopt};
    return runScript(target, *bug.script, overrides, GraphsWanted::None, trial).outcome;
  } catch (const InputError& error) {
    return {Verdict::Invalid, error.what()};
  }
}

Outcome runUntilItFails(SupervisedTarget& target, const Bug& bug, const RunOverrides& overrides) {
  Outcome outcome;
  for (int attempt = 0; attempt < bug.tries() && !outcome.isBug(); ++attempt) outcome = runBug(target, bug, overrides);
  return outcome;
}

bool isSameAcrossReleases(const Outcome& outcome, const Outcome& earlier) {
  const bool isKin = outcome.failure && earlier.failure && outcome.isBug() &&
                     outcome.failure->type == earlier.failure->type && outcome.stage() == earlier.stage();
  return isKin || isSameFailure(outcome, earlier);
}

RunOverrides cheapestOverrides(SupervisedTarget& target, const Bug& bug) {
  Bisector bisector = bisectorOf(target, bug, 1);
  return target.spec().kind().cheapestOverrides(bisector);
}

Bisection bisect(SupervisedTarget& target, const Bug& bug) {
  Bisector bisector = bisectorOf(target, bug, bug.tries());
  const auto climb = bug.outcome.stage() == kEagerStage ? nullptr : target.spec().kind().bisect;
  Bisection found = climb == nullptr ? Bisection{bug.outcome.stage()} : climb(bisector);
  if (found.stage.empty()) found.stage = kCompiledStage;
  found.bystanders = bystandersIn(target, bug);
  return found;
}

TargetSpec onRelease(TargetSpec spec, const std::string& release) {
  spec.release = release;
  spec.python = pythonForRelease(release);
  return spec;
}

std::vector<Variant> inOrder(std::vector<std::string> releases) {
  std::ranges::transform(releases, releases.begin(), fullRelease);
  std::ranges::stable_sort(releases, isOlderRelease);
  std::vector<Variant> variants;
  variants.reserve(releases.size());
  for (std::string& release : releases) variants.push_back({std::move(release)});
  return variants;
}

std::vector<Variant> tryReleases(const Bug& bug, const std::vector<std::string>& releases,
                                 const std::function<void(const std::string&)>& announce) {
  std::vector<Variant> variants = inOrder(releases);
  for (Variant& variant : variants) {
    announce(variant.name);
    SupervisedTarget target(onRelease(bug.target, variant.name));
    target.environment();
    const Outcome outcome = runUntilItFails(target, bug);
    variant.verdict = outcome.verdict;
    variant.failsAlike = isSameAcrossReleases(outcome, bug.outcome);
  }
  return variants;
}

}  // namespace tensift
