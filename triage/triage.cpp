#include "triage/triage.h"

#include <fmt/format.h>

#include "graph/ir/edit.h"
#include "graph/text/text.h"
#include "reports/markdown/bug_files.h"
#include "store/bug_status.h"
#include "store/identity.h"
#include "store/priority.h"
#include "store/record.h"
#include "support/cores.h"
#include "support/text.h"
#include "targets/sandbox_policy.h"
#include "triage/bisect.h"
#include "triage/graph_reduction.h"
#include "triage/identify.h"
#include "triage/repro_check.h"
#include "triage/retest.h"
#include "triage/script_reduction.h"

namespace tensift {
namespace {

// A further worker takes ten seconds to start, which only a large graph earns back.
constexpr size_t kLargeGraph = 50;
// For a bug that does not show every time.
constexpr int kTriesForARate = 10;

void allowFoldersOfScripts(const Store& store, TargetSpec& spec) {
  for (const Bug& bug : store.bugs(Store::Detail::Light)) {
    if (bug.script && bug.target.isSandboxed) allowFoldersOf(*bug.script, spec);
  }
}

// Of just the values that are left. `renamed` has the same inputs and nodes as the bug's graph.
SourceMap sourceAfterRenaming(const Bug& bug, const Graph& renamed) {
  SourceMap source;
  const auto carry = [&](const std::string& from, const std::string& to) {
    if (const auto place = bug.source.find(from); place != bug.source.end()) source[to] = place->second;
  };
  for (size_t i = 0; i < renamed.inputs.size(); ++i) carry(bug.graph.inputs[i].name, renamed.inputs[i].name);
  for (size_t i = 0; i < renamed.nodes.size(); ++i) {
    for (size_t r = 0; r < renamed.nodes[i].results.size(); ++r)
      carry(bug.graph.nodes[i].results[r], renamed.nodes[i].results[r]);
  }
  return source;
}

// Each try of one takes the whole time limit, three times over.
bool isHang(const Outcome& outcome) { return outcome.verdict == Verdict::Timeout; }

bool isMinor(const Outcome& outcome) { return outcome.rank() > 0 || isHang(outcome); }

}  // namespace

void saveBisection(Store& store, const Bug& bug) {
  std::optional<Bug> stored = store.findBySignature(bug.signature);
  if (!stored) return;
  stored->bisection = bug.bisection;
  writeBugFiles(store.workdir(), *stored);
  store.save(*stored);
}

Triage::Triage(Store& store, SupervisedTarget& target, TriageListener listener, TriageManner manner)
    : store_(store),
      target_(target),
      listener_(std::move(listener)),
      manner_(std::move(manner)),
      baseline_(manner_.baseline ? std::make_unique<SupervisedTarget>(*manner_.baseline) : nullptr),
      hits_(store) {}

TriageResult Triage::submit(const Graph& graph, const Outcome& outcome, const std::string& generator) {
  generator_ = generator;
  if (hits_.count(identityOf({.target = target_.spec(), .graph = graph, .outcome = outcome})))
    return TriageResult::Repeat;
  const PendingFinding finding = store_.addPending(target_.spec(), graph, outcome);
  if (postpone(finding)) return TriageResult::Postponed;
  const TriageResult result = workOff(finding);
  workOffPending();
  return result;
}

void Triage::startBaseline() {
  if (baseline_) baseline_->environment();
}

bool Triage::postpone(const PendingFinding& finding) {
  if (!manner_.postpones) return false;
  const bool mayRepeat =
      isLikelyRepeat(store_, {.target = target_.spec(), .graph = finding.graph, .outcome = finding.outcome});
  if (!mayRepeat && !isMinor(finding.outcome)) return false;
  minor_.emplace(finding.graph.nodes.size(), std::pair(finding, generator_));
  return true;
}

bool Triage::confirmMinor() {
  if (minor_.empty()) return false;
  const auto [finding, generator] = std::move(minor_.extract(minor_.begin()).mapped());
  generator_ = generator;
  workOff(finding);
  workOffPending();
  return true;
}

bool Triage::workOnBacklog(bool withMinor) {
  std::vector<Bug> bugs;
  for (const std::string& signature : backlog_) {
    // A mark says that the user has seen enough of it.
    if (auto bug = store_.findBySignature(signature); bug && bug->mark.status.empty()) bugs.push_back(std::move(*bug));
  }
  // Until it is minimal, a bug may only have been met at an edge.
  const auto canWait = [](const Bug& one) {
    return isMinor(one.outcome) || (one.reduced && rankingOf(one).priority == Priority::Low);
  };
  if (!withMinor) std::erase_if(bugs, canWait);
  // The two kinds of minor work take turns.
  if (withMinor && std::ranges::all_of(bugs, canWait) && (bugs.empty() || ++minorSteps_ % 2 == 0) && confirmMinor())
    return true;
  if (bugs.empty()) return false;
  Bug bug = *std::ranges::min_element(bugs, {}, [](const Bug& one) {
    return std::tuple(statusOf(one), rankingOf(one).priority, one.outcome.rank(), one.reduced, one.foundAt);
  });
  backlog_.erase(bug.signature);
  generator_ = bug.provenance ? bug.provenance->generator : "";
  goOnWith(std::move(bug));
  workOffPending();
  return true;
}

// Where it has stopped failing, the bug stays as it is.
void Triage::goOnWith(Bug bug) {
  if (!isHang(bug.outcome) && !repeats(bug)) return;
  if (bug.reduced) {
    explain(bug);
  } else {
    reduce(std::move(bug));
  }
}

void Triage::lookForReturn(const Bug& bug) {
  if (!wasFixedBy(bug, releaseIn(target_.environment(), target_.spec()))) return;
  listener_.onActivity("retesting a fixed bug");
  const Retested result = retest(store_, target_, store_.findBySignature(bug.signature).value_or(bug));
  if (result.hasJustComeBack) listener_.onNewBug(result.bug);
}

void Triage::resume() {
  const TargetSpec& own = target_.spec();
  for (const Bug& bug : store_.bugs(Store::Detail::Light)) {
    const bool canRun = bug.target.compiler() == own.compiler() && bug.target.isSandboxed == own.isSandboxed &&
                        (!bug.script || own.isSandboxed);
    if (canRun && statusOf(bug) == BugStatus::Fixed) lookForReturn(bug);
    const bool isFinished = !bug.mark.status.empty() || (bug.reduced && !bug.bisection.stage.empty());
    if (!canRun || bug.target.options() != own.options() || isFinished) continue;
    if (manner_.postpones) {
      backlog_.insert(bug.signature);
    } else if (std::optional<Bug> whole = store_.findBySignature(bug.signature)) {
      goOnWith(std::move(*whole));
    }
  }
  const std::vector<PendingFinding> stored = store_.pending(target_.spec());
  pending_.assign(stored.begin(), stored.end());
  workOffPending();
  if (target_.spec().isSandboxed || !target_.spec().can().runsInPython || !canSandbox()) return;
  // What came from a stranger's script. The worker starts only if there is any.
  TargetSpec spec = target_.spec();
  spec.isSandboxed = true;
  allowFoldersOfScripts(store_, spec);
  SupervisedTarget sandboxed(spec);
  Triage(store_, sandboxed, listener_).resume();
}

std::optional<Bug> Triage::minimizeAndStore(const Graph& graph, const Outcome& outcome) {
  return finish({.target = target_.spec(), .graph = graph, .outcome = outcome});
}

std::optional<Bug> Triage::minimizeAndStore(const Script& script, const Outcome& outcome,
                                            const std::vector<std::string>& operators) {
  return finish({.target = target_.spec(), .outcome = outcome, .script = script, .scriptOperators = operators});
}

std::optional<Bug> Triage::finish(Bug bug) {
  bug.opsBefore = std::ssize(bug.operators());
  // By its id, it comes with what it is listed under. That reads the whole store, which a campaign has no need of.
  std::optional<Bug> stored = confirm(bug) ? std::optional(store_.findById(reduce(bug).id())) : std::nullopt;
  if (!manner_.isCaptured) workOffPending();
  return stored;
}

bool Triage::isRegression(const Graph& graph, const Outcome& outcome) {
  if (!baseline_) return true;
  const Verdict verdict = runOrDecline([&] { return baseline_->run(graph, {.limitsReruns = true}); }).verdict;
  return outcome.eagerRejects ? verdict == Verdict::Invalid : verdict == Verdict::Ok || verdict == Verdict::Unsupported;
}

TriageResult Triage::workOff(const PendingFinding& finding) {
  listener_.onActivity("confirming a " + finding.outcome.label());
  Bug bug{.target = target_.spec(),
          .graph = finding.graph,
          .outcome = finding.outcome,
          .opsBefore = std::ssize(finding.graph.nodes)};
  TriageResult result = TriageResult::NoRegression;
  if (isRegression(bug.graph, bug.outcome)) {
    const std::optional<Bug> repeated = findRepeated(
        target_, store_, bug,
        {.onOtherBug = std::bind_front(&Triage::queue, this), .counts = std::bind_front(&Triage::isRegression, this)});
    const bool isStored = repeated && store_.countHit(repeated->signature);
    if (!isStored) target_.retire();
    result = isStored ? TriageResult::Repeat : confirm(bug) ? TriageResult::New : TriageResult::Unrepeatable;
  }
  store_.removePending(finding.row);
  if (result == TriageResult::New) latestPriority_ = rankingOf(bug).priority;
  if (result == TriageResult::NoRegression) listener_.onNoRegression();
  if (result == TriageResult::New && manner_.postpones) backlog_.insert(bug.signature);
  if (result == TriageResult::New && !manner_.postpones) reduce(bug);
  return result;
}

void Triage::workOffPending() {
  while (!pending_.empty()) {
    const PendingFinding finding = std::move(pending_.front());
    pending_.pop_front();
    if (!postpone(finding)) workOff(finding);
  }
  metOnTheWay_.clear();
}

void Triage::queue(const Graph& graph, const Outcome& outcome) {
  if (metOnTheWay_.insert(failureKey(outcome)).second)
    pending_.push_back(store_.addPending(target_.spec(), graph, outcome));
}

bool Triage::repeats(const Bug& bug) {
  const Outcome outcome = runBug(target_, bug);
  if (isSameFailure(outcome, bug.outcome)) return true;
  if (outcome.isBug() && !bug.script) queue(bug.graph, outcome);
  return false;
}

// Until here a large program has had only a few of the judge's reruns. A script's verdict has had them all.
bool Triage::standsUpToAllReruns(const Bug& bug) {
  if (bug.script || manner_.isCaptured || !bug.outcome.mismatch) return true;
  for (int attempt = 0; attempt < kTriesForARate; ++attempt) {
    if (target_.run(bug.graph).isBug()) return true;
    // Then it is the judge that has changed its mind, and the bug does not just come and go.
    if (attempt > 0 && runBug(target_, bug).isBug()) break;
  }
  return false;
}

bool Triage::confirm(Bug& bug) {
  listener_.onActivity("confirming a " + bug.outcome.label());
  int tries = isHang(bug.outcome) ? 1 : kTriesOfAFlakyBug;
  int failures = 0;
  for (int attempt = 0; attempt < tries; ++attempt) failures += repeats(bug) ? 1 : 0;
  if (failures == 0 || !standsUpToAllReruns(bug)) {
    listener_.onUnrepeatable();
    return false;
  }
  for (; failures < tries && tries < kTriesForARate; ++tries) failures += repeats(bug) ? 1 : 0;
  bug.environment = target_.environment();
  bug.provenance = manner_.provenance;
  if (bug.provenance && !generator_.empty()) bug.provenance->generator = generator_;
  bug.source = manner_.source;
  bug.signature = store_.signatureFor(identityOf(bug));
  bug.repeatRate = static_cast<double>(failures) / tries;
  keep(bug);
  store_.countHit(bug.signature);
  return true;
}

bool Triage::shrink(Bug& bug) {
  const auto announce = [&] {
    listener_.onActivity(
        fmt::format("minimizing a {}: {}", bug.outcome.label(),
                    bug.script ? countOf(bug.size().second, "line")
                               : fmt::format("{} of {}", bug.graph.nodes.size(), countOf(bug.opsBefore, "operator"))));
  };
  const auto onGain = [&] {
    keep(bug);
    if (bug.script || manner_.isCaptured) forms_.push_back(bug);
    announce();
  };
  if (bug.script || manner_.isCaptured) forms_.push_back(bug);
  announce();
  const auto start = std::chrono::steady_clock::now();
  int runs = 0;
  bool pauses = false;
  Patience patience = manner_.isCaptured ? Patience(bug.target.timeoutSeconds) : Patience();
  if (!bug.script) {
    const size_t fitting = bug.target.can().runsBatches && bug.graph.nodes.size() > kLargeGraph
                               ? std::min(usableCores(), kMaxUsefulJobs)
                               : 1;
    ReductionHooks hooks{onGain, std::bind_front(&Triage::queue, this), std::bind_front(&Triage::isRegression, this)};
    // One gain at a time, or a single hang could take all of a campaign.
    if (manner_.postpones && isHang(bug.outcome)) hooks.isEnough = [&] { return pauses = true; };
    runs = reduceGraph(target_, bug, manner_.jobs > 0 ? manner_.jobs : fitting, patience, hooks,
                       isHang(bug.outcome) ? Extent::Operators : Extent::All);
  } else if (bug.target.isSandboxed) {
    runs = reduceScript(target_, bug, manner_.jobs, patience, onGain);
  }
  listener_.onReduced({runs, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count()});
  if (!manner_.isCaptured || bug.script) return !pauses && !patience.hasRunOut();
  Bug renamed = bug;
  renumber(renamed.graph);
  renamed.source = sourceAfterRenaming(bug, renamed.graph);
  // The message names an output.
  if (bug.outcome.mismatch) renamed.outcome = target_.run(renamed.graph);
  if (isSameFailure(renamed.outcome, bug.outcome)) bug = renamed;
  return !patience.hasRunOut();
}

Bug Triage::reduce(Bug bug) {
  forms_.clear();
  if (manner_.script) forms_.push_back(*manner_.script);
  // They were for a larger form.
  bug.repro = {};
  bug.bisection = {};
  const bool isMinimal = shrink(bug);
  // Only the minimal program says for certain which bug it is.
  const Bug provisional = store_.findBySignature(bug.signature).value_or(bug);
  bug.signature = store_.signatureFor(identityOf(bug), provisional.reduced ? "" : provisional.signature);
  const std::optional<Bug> twin = store_.findBySignature(bug.signature);
  const bool isMoved = provisional.signature != bug.signature && !provisional.reduced;
  const fs::path formerFolder = store_.workdir().bug(provisional.id()).folder;
  if (isMoved) copyUsersWork(formerFolder, provisional, store_.workdir().bug(bug.id()).folder);
  bug.reduced = isMinimal;
  keep(bug);
  if (isMoved) {
    store_.merge(provisional.signature, bug.signature);
    fs::remove_all(formerFolder);
  } else if (!twin) {
    store_.countHit(bug.signature);
  }
  Bug stored = store_.findBySignature(bug.signature).value();
  if ((!twin || !twin->reduced) && (isMinimal || !manner_.postpones)) listener_.onNewBug(stored);
  if (stored.bisection.stage.empty() && stored.target.options() == target_.spec().options() &&
      stored.target.isSandboxed == target_.spec().isSandboxed) {
    if (manner_.postpones) {
      backlog_.insert(stored.signature);
    } else {
      explain(stored);
    }
  }
  forms_.clear();
  return stored;
}

void Triage::explain(Bug& bug) {
  if (manner_.postpones && isHang(bug.outcome)) return;
  listener_.onActivity("running the repro in a fresh interpreter");
  bug.repro = chooseRepro(target_, bug, std::exchange(forms_, {}));
  keep(bug);
  listener_.onActivity("bisecting a " + bug.outcome.label());
  bug.bisection = bisect(target_, bug);
  if (bug.target.can().runsInPython && collectedEnvironment_.empty()) {
    collectedEnvironment_ = target_.callPython("capture.services.collect_environment");
  }
  bug.collectedEnvironment = collectedEnvironment_;
  keep(bug);
}

void Triage::keep(Bug bug) {
  bug.source = sourceAfterRenaming(bug, bug.graph);
  std::optional<Bug> stored = store_.findBySignature(bug.signature);
  if (stored && stored->reduced && !bug.reduced) return;
  if (stored && stored->reduced && bug.size() > stored->size() && bug.source.empty()) std::swap(bug, *stored);
  if (stored) inherit(bug, *stored);
  // The files first, so that no stored bug is without them.
  writeBugFiles(store_.workdir(), bug);
  store_.save(bug);
}

}  // namespace tensift
