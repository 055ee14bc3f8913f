#include "fuzz/schedule/open_bugs.h"

#include "store/bug_status.h"
#include "store/identity.h"

namespace tensift {
namespace {

constexpr double kShareWithCures = 0.5;

// A bug that any operator shows would make all programs rare.
bool isParticular(const Bug& bug) {
  const auto isEssential = [&](const Node& node) {
    return std::ranges::count(bug.bisection.bystanders, operatorOf(node)) == 0;
  };
  return std::ranges::any_of(bug.program.graph().nodes, isEssential) || bug.program.graph().backward;
}

}  // namespace

std::vector<Bug> openBugsOf(const Store& store, const TargetSpec& target) {
  std::vector<Bug> bugs = store.bugs(Store::Detail::Light);
  std::set<std::string> fixed;
  for (const Bug& bug : bugs) {
    if (statusOf(bug) == BugStatus::Fixed) fixed.insert(bug.id);
  }
  std::erase_if(bugs, [&](const Bug& bug) {
    return !bug.reduced || bug.target.compiler() != target.compiler() || fixed.contains(bug.entry());
  });
  return bugs;
}

OpenBugs::OpenBugs(const Store& store, const TargetSpec& target, Random& random) {
  const bool appliesCures = random.chance(kShareWithCures);
  for (Bug& bug : openBugsOf(store, target)) {
    if (appliesCures && hasNarrowCure(bug)) {
      cures_.push_back(bug.bisection.cure);
    } else if (isParticular(bug)) {
      uncured_.push_back(std::move(bug));
    }
  }
}

bool OpenBugs::turnsAway(const Graph& graph, Random& random) const {
  const Program program = graph;
  const std::set<std::string> conditions = conditionsOf(graph);
  const auto isLikely = [&](const Bug& bug) {
    const Graph& minimal = bug.program.graph();
    return (graph.backward || !minimal.backward) && (graph.mutates() || !minimal.mutates()) && contains(program, bug) &&
           std::ranges::includes(conditions, conditionsOf(minimal));
  };
  return std::ranges::any_of(uncured_, isLikely) && !random.chance(kChanceOfRepeat);
}

}  // namespace tensift
