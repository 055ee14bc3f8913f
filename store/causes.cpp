#include "store/causes.h"

#include <fmt/ranges.h>

#include <ranges>

#include "graph/ops/catalogue.h"
#include "store/bug_status.h"
#include "store/identity.h"
#include "store/known_match.h"
#include "store/priority.h"
#include "targets/target_kind.h"

namespace tensift {
namespace {

bool computes(const Node& node) {
  const Operator* row = findOperator(node.op);
  return row == nullptr || row->family != "view";
}

// Leaving a lowering out also keeps its operator from being fused, which cures any bug of a sequence.
bool hasOwnCulprit(const Bug& bug) {
  const Bisection& found = bug.bisection;
  if (!bug.outcome.mismatch || !bug.target.can().namesCulprits || found.culprit.empty()) return false;
  if (found.stage == "lowering") return !bug.script && std::ranges::count_if(bug.graph.nodes, computes) <= 1;
  return found.stage == "decomposition" || found.stage == "inductor_pass";
}

// The target whose bug it is, which for an early stage need not be the one that has met it.
TargetSpec ownerOf(const Bug& bug) {
  TargetSpec owner = bug.target;
  const std::string_view other = owner.kind().sharesStagesWith;
  const std::string& stage = bug.bisection.stage.empty() ? bug.outcome.stage() : bug.bisection.stage;
  const bool isEarly = stage == "export" || stage == "saving" || stage == "dynamo" || stage == "aot_autograd" ||
                       stage == "decomposition" || stage == "inductor_pass" || !needsCulprit(bug.outcome);
  if (!other.empty() && isEarly) owner.name = other;
  return owner;
}

// Any of them in common makes two bugs one entry.
std::vector<std::string> causesOf(const Bug& bug, const KnownBug* known) {
  std::vector<std::string> causes;
  Bug bare{.target = ownerOf(bug), .graph = bug.graph, .outcome = bug.outcome, .script = bug.script};
  const std::string compiler = bare.target.compiler();
  if (known != nullptr) causes.push_back(fmt::format("known {}", known->name));
  if (hasOwnCulprit(bug)) {
    causes.push_back(
        fmt::format("{} {} {} {}", compiler, bug.outcome.rank(), bug.bisection.stage, bug.bisection.culprit));
  }
  // Functionalization gives the result of a write the strides of the out-of-place operator, whichever that is.
  const bool isOfStrides = bug.outcome.mismatch && bug.outcome.mismatch->kind == Kind::Strides;
  if (isOfStrides && bug.bisection.stage == "aot_autograd" && bug.graph.mutates())
    causes.push_back(compiler + " strides behind a write");
  // AOTAutograd rebuilds aliases after the call, and the message is that of whichever view then does not fit.
  if (bug.outcome.failure && bug.bisection.stage == "aot_autograd" && bug.graph.mutates() &&
      bug.outcome.failure->frame.starts_with("torch/_functorch/"))
    causes.push_back(fmt::format("{} a write breaks {}", compiler, bug.outcome.failure->frame));
  // Inductor's buffers are values, so it may give each view of one a buffer of its own.
  const bool isOfAliasing = bug.outcome.mismatch && bug.outcome.mismatch->kind == Kind::Aliasing;
  if (isOfAliasing && bug.bisection.stage == "lowering" && bug.graph.outputs.size() > 1)
    causes.push_back(compiler + " aliasing among lowered results");
  if (bug.outcome.stage() == kEagerStage) {
    // Eager runs each operator by itself, so the others only make its operands.
    const auto last = std::ranges::find_if(bug.graph.nodes | std::views::reverse, computes).base();
    bare.graph = {};
    if (last != bug.graph.nodes.begin()) bare.graph.nodes = {*std::prev(last)};
    bare.target.name = kEagerStage;
  }
  const std::vector<std::string> bystanders = bug.bisection.bystanders.value_or(std::vector<std::string>());
  for (Node& node : bare.graph.nodes) {
    if (std::ranges::count(bystanders, node.op) > 0) node = {{}, "*", {}};
  }
  causes.push_back(identityOf(bare));
  return causes;
}

// What the user has marked, what has come back, and what an earlier release has listed stays an entry.
bool mayBeListedUnderAnother(const Bug& bug) {
  return bug.bisection.bystanders && (statusOf(bug) == BugStatus::New || statusOf(bug) == BugStatus::Known);
}

// A wrong value must not hide behind a wrong aliasing of the same cause that was met earlier.
void putGravestFirst(Bug& entry, const std::map<std::string, Bug*>& byId) {
  if (entry.sameCause.empty() || statusOf(entry) != BugStatus::New || !mayBeListedUnderAnother(entry)) return;
  std::vector<Bug*> group{&entry};
  for (const std::string& id : entry.sameCause) group.push_back(byId.at(id));
  Bug* gravest = *std::ranges::min_element(group, {}, [](const Bug* bug) { return rankingOf(*bug).priority; });
  for (Bug* bug : group) {
    bug->sameCause.clear();
    bug->listedUnder = bug == gravest ? "" : gravest->id();
  }
  for (const Bug* bug : group) {
    if (bug != gravest) gravest->sameCause.push_back(bug->id());
  }
}

}  // namespace

void groupByCause(std::vector<Bug>& bugs) {
  std::vector<std::pair<Bug*, const KnownBug*>> order;
  for (Bug& bug : bugs) {
    const BugStatus status = statusOf(bug);
    // A fixed one says nothing about a bug that is still there.
    if (bug.reduced && status != BugStatus::Fixed && status != BugStatus::Duplicate)
      order.emplace_back(&bug, findKnown(bug));
  }
  std::ranges::sort(order, {}, [](const auto& one) {
    return std::tuple(one.second == nullptr, one.first->foundAt, std::string_view(one.first->signature));
  });
  std::map<std::string, Bug*> entries;
  for (const auto& [bug, known] : order) {
    const std::vector<std::string> causes = causesOf(*bug, known);
    // Two known bugs are two entries, whatever they share.
    const auto last = known != nullptr ? causes.begin() + 1 : causes.end();
    const auto shared = std::find_if(causes.begin(), last, [&](const auto& cause) { return entries.contains(cause); });
    Bug* entry = bug;
    if (shared != last && mayBeListedUnderAnother(*bug)) {
      entry = entries[*shared];
      bug->listedUnder = entry->id();
      entry->sameCause.push_back(bug->id());
    }
    for (const std::string& cause : causes) entries.try_emplace(cause, entry);
  }
  std::map<std::string, Bug*> byId;
  for (const auto& [bug, known] : order) byId[bug->id()] = bug;
  for (const auto& [bug, known] : order) putGravestFirst(*bug, byId);
}

}  // namespace tensift
