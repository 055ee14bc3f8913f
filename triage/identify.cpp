#include "triage/identify.h"

#include "minimizer/graph/reducer.h"
#include "store/identity.h"
#include "triage/bisect.h"

namespace tensift {
namespace {

// Each try of a hang takes its whole limit.
bool isWorthReducing(const Bug& finding) {
  return needsCulprit(finding.outcome) && !finding.script && finding.outcome.verdict != Verdict::Timeout;
}

void reduce(SupervisedTarget& target, Bug& finding, Extent extent, const ReductionHooks& hooks) {
  const Graph& graph = finding.graph;
  const bool isDone = extent == Extent::Operators ? operatorsOf(graph).size() <= 1 : conditionsOf(graph).empty();
  Patience endless;
  if (!isDone) reduceGraph(target, finding, 1, endless, hooks, extent);
}

// In their order. A minimal program has a plain write where any will do.
bool hasOperatorsOf(const Graph& graph, const Graph& part) {
  auto wanted = part.nodes.begin();
  for (const Node& node : graph.nodes) {
    if (wanted == part.nodes.end()) break;
    if (wanted->op == kPlainWrite ? node.mutates() : wanted->op == node.op) ++wanted;
  }
  return wanted == part.nodes.end();
}

}  // namespace

bool isLikelyRepeat(const Store& store, const Bug& finding) {
  if (!isWorthReducing(finding) || finding.graph.nodes.size() < 2) return false;
  const std::set<std::string> conditions = conditionsOf(finding.graph);
  return std::ranges::any_of(store.bugs(Store::Detail::Light), [&](const Bug& bug) {
    return !bug.script && bug.target.compiler() == finding.target.compiler() &&
           symptomOf(bug.outcome) == symptomOf(finding.outcome) && hasOperatorsOf(finding.graph, bug.graph) &&
           (!bug.reduced || std::ranges::includes(conditions, conditionsOf(bug.graph)));
  });
}

std::optional<Bug> findRepeated(SupervisedTarget& target, const Store& store, Bug& finding, ReductionHooks hooks) {
  std::optional<Bug> stored = store.findByIdentity(identityOf(finding));
  if (stored || !isWorthReducing(finding)) return stored;
  // With all of the judge's reruns, which cost less than reducing noise does.
  const Outcome again = finding.outcome.mismatch ? target.run(finding.graph) : runBug(target, finding);
  if (!isSameFailure(again, finding.outcome)) return stored;
  std::set<std::string> identities;
  std::set<std::vector<std::string>> programs;
  for (const Bug& bug : store.bugs(Store::Detail::Light)) {
    identities.insert(identityOf(bug));
    if (symptomOf(bug.outcome) == symptomOf(finding.outcome)) programs.insert(operatorsOf(bug.graph));
  }
  hooks.isEnough = [&] { return identities.contains(identityOf(finding)); };
  reduce(target, finding, Extent::Operators, hooks);
  if (!hooks.isEnough() && programs.contains(operatorsOf(finding.graph)))
    reduce(target, finding, Extent::Conditions, hooks);
  return store.findByIdentity(identityOf(finding));
}

std::string identify(SupervisedTarget& target, Bug finding) {
  for (const Extent extent : {Extent::Operators, Extent::Conditions}) {
    if (isWorthReducing(finding)) reduce(target, finding, extent, {});
  }
  return identityOf(finding);
}

}  // namespace tensift
