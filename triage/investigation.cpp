#include "triage/investigation.h"

#include <fmt/format.h>

#include "graph/ir/edit.h"
#include "reports/markdown/bug_files.h"
#include "store/bug_status.h"
#include "store/identity.h"
#include "store/priority.h"
#include "support/text.h"
#include "triage/bisect.h"
#include "triage/retest.h"
#include "triage/suspects.h"
#include "worker/python_tools.h"

namespace tensift {
namespace {

constexpr int kTriesForARate = 10;
// The last tenth of a reduction can take most of its time.
constexpr double kShareOfTimeoutWithoutGain = 0.15;

// Of just the values that are left. `renamed` has the same inputs and nodes as the finding's graph.
SourceMap sourceAfterRenaming(const Finding& finding, const Graph& renamed) {
  const Graph& graph = finding.program.graph();
  SourceMap source;
  const auto carry = [&](const std::string& from, const std::string& to) {
    if (const auto place = finding.source.find(from); place != finding.source.end()) source[to] = place->second;
  };
  for (size_t i = 0; i < renamed.inputs.size(); ++i) carry(graph.inputs[i].name, renamed.inputs[i].name);
  for (size_t i = 0; i < renamed.nodes.size(); ++i) {
    for (size_t r = 0; r < renamed.nodes[i].results.size(); ++r)
      carry(graph.nodes[i].results[r], renamed.nodes[i].results[r]);
  }
  return source;
}

// A user's program gives up their names, and a script gets what it is compared and retested by.
void polish(Experiment& experiment, bool isCaptured) {
  Finding& finding = experiment.finding;
  if (finding.program.isPrivate() && finding.target.isSandboxed) {
    const Program neutral = publicFormOf(*finding.program.script(), finding.target);
    const Outcome outcome = experiment.run(experiment.trialOf(neutral, {})).outcome;
    if (isSameFailure(outcome, finding.outcome))
      std::tie(finding.program, finding.outcome) = std::tie(neutral, outcome);
  }
  if (finding.program.script() != nullptr) {
    Script script = *finding.program.script();
    script.uses = callPythonTool("reduce.uses.uses_of", {{"source", script.source}});
    if (!script.directory.empty() && !isHang(finding))
      script.data =
          digestsOf(experiment.executor.runOne({script, {}, {.seeks = finding.outcome, .notesFiles = true}}).files);
    finding.program = script;
  } else if (isCaptured) {
    Graph renamed = finding.program.graph();
    renumber(renamed);
    // The message names an output.
    const Outcome outcome = finding.outcome.mismatch ? experiment.executor.runOne({renamed}).outcome : finding.outcome;
    if (!isSameFailure(outcome, finding.outcome)) return;
    finding.source = sourceAfterRenaming(finding, renamed);
    std::tie(finding.program, finding.outcome) = std::tie(renamed, outcome);
  }
}

}  // namespace

Investigation::Investigation(Store& store, ExecutorFor executors, Case subject, const TriageListener& listener,
                             Occasion occasion)
    : store_(store),
      executors_(std::move(executors)),
      case_(std::move(subject)),
      listener_(listener),
      occasion_(std::move(occasion)),
      executor_(executors_(case_.target)),
      experiment_(executor_, case_) {
  if (occasion_.script) forms_.push_back(*occasion_.script);
}

void Investigation::advance() {
  switch (case_.next) {
    case Step::Confirm:
    case Step::Retry: return confirm();
    case Step::Attribute: return attribute();
    case Step::Reduce: return minimize();
    default: return explain();
  }
}

void Investigation::save() {
  Case saved = case_;
  saved.source = sourceAfterRenaming(case_, case_.program.graph());
  store_.saveProgress(saved);
  if (case_.next >= Step::Reduce) writeBugFiles(store_, case_.id);
}

void Investigation::drop() {
  // What has been listed stays so.
  if (case_.next < Step::Reduce) store_.remove(case_.id);
  if (std::exchange(case_.next, Step::Done) >= Step::Reduce) save();
}

bool Investigation::isRegression(const Program& program, const Outcome& outcome) {
  if (!occasion_.baseline) return true;
  const Verdict verdict = executors_(withPythonOf(*occasion_.baseline, case_.target))
                              .runOne({program, {}, {.seeks = outcome}, true})
                              .outcome.verdict;
  return outcome.eagerRejects ? verdict == Verdict::Invalid : verdict == Verdict::Ok || verdict == Verdict::Unsupported;
}

// A finding counts only if the unmodified compiler fails on it, if need be with a stored bug that hides this one.
bool Investigation::showsOnce(const Program& program) {
  Trial trial{program, {}, {.seeks = case_.outcome}};
  const Outcome outcome = executor_.runOne(trial).outcome;
  const bool isSame = isSameFailure(outcome, case_.outcome);
  if (isSame) case_.without.clear();
  if (isSame || !outcome.isBug()) return outcome.isBug();
  if (case_.without.empty() && program.script() == nullptr) hooksWith({}).onOtherBug(program, outcome);
  trial.with = experiment_.otherCures();
  return !trial.with.empty() && isSameFailure(executor_.runOne(trial).outcome, case_.outcome);
}

void Investigation::confirm() {
  listener_.onActivity("confirming a " + case_.outcome.label());
  const bool isFirstTurn = case_.next == Step::Confirm;
  case_.environment = executor_.environment();
  // Where its failure or its program already says which bug it is, that costs no compile.
  if (isFirstTurn && !occasion_.isAskedFor && joinsStoredBug()) return;
  if (isFirstTurn && !isRegression(case_.program, case_.outcome)) {
    listener_.onNoRegression();
    return drop();
  }
  executor_.refresh();
  bool shows = showsOnce(case_.program);
  // It may need the neighbours with which it was fused.
  if (!shows && case_.pack && showsOnce(*case_.pack)) std::tie(case_.program, shows) = std::pair(*case_.pack, true);
  // With a hasty judge or the cures it fails again, so it does not come and go: it is noise, or the cures' doing.
  const bool isArtifact = isFirstTurn && !shows && (case_.outcome.mismatch || !case_.without.empty()) &&
                          experiment_.failsWith(experiment_.otherCures()) && !showsOnce(case_.program);
  for (int tries = 1; !shows && !isArtifact && !isHang(case_) && tries < kTriesOfAFlakyBug; ++tries) {
    ++case_.misses;
    if (case_.outcome.isDeath()) executor_.refresh();
    shows = showsOnce(case_.program);
  }
  if (!shows && isFirstTurn) listener_.onUnrepeatable();
  if (!shows && (isArtifact || isHang(case_))) return drop();
  case_.pack.reset();
  case_.misses += shows ? 0 : 1;
  case_.repeatRate = 1.0 / (1 + case_.misses);
  case_.next = !shows ? Step::Retry : occasion_.isAskedFor ? Step::Reduce : Step::Attribute;
  save();
}

ReductionHooks Investigation::hooksWith(std::function<bool()> onGain) {
  const auto onOtherBug = [this](const Program& program, const Outcome& outcome) {
    occasion_.onOtherBug({.target = case_.target,
                          .program = program,
                          .outcome = outcome,
                          .provenance = case_.provenance,
                          .source = case_.source});
  };
  return {std::move(onGain), onOtherBug, std::bind_front(&Investigation::isRegression, this),
          occasion_.script || case_.program.script() != nullptr
              ? kShareOfTimeoutWithoutGain * case_.target.timeoutSeconds
              : INFINITY};
}

// Its cure is tried, if it has one. Where that does not help it stays applied, so that a reduction cannot slip to it.
bool Investigation::isExplainedBy(const Finding& minimal, const Cause& cause) {
  const std::string& cure = minimal.bisection.cure;
  Finding guess = case_;
  guess.bisection.cure = cure;
  guess.bisection.enablers = minimal.bisection.enablers;
  if (guess.bisection.stage.empty()) guess.bisection.stage = minimal.bisection.stage;
  const bool hasItsOperator = hasNarrowCure(minimal) && !namesItsCause(minimal.outcome) &&
                              minimal.target.compiler() == case_.target.compiler() &&
                              symptomOf(minimal.outcome) == symptomOf(case_.outcome) &&
                              contains(case_.program, minimal);
  if (!hasItsOperator && !areOne(cause, causeOf(guess))) return false;
  if (cure.empty() || namesItsCause(case_.outcome)) return true;
  if (case_.next < Step::Attribute || std::ranges::count(case_.without, cure) > 0) return false;
  const auto without = [&](const std::string& step) {
    return experiment_.otherCures() + Intervention{Intervention::Kind::Skip, step};
  };
  const auto cures = [&](const std::string& step) { return experiment_.isCuredBy(without(step)); };
  if (cures(cure)) return std::ranges::all_of(minimal.bisection.enablers, cures);
  if (hasItsOperator && !experiment_.cheapest && experiment_.failsWith(without(cure))) case_.without.push_back(cure);
  return false;
}

void Investigation::retestFixedTwins() {
  for (const Bug& twin : store_.bugsLike(case_.outcome)) {
    if (!isFixedIn(twin, releaseIn(case_.environment, case_.target)) || !areOne(twin.cause, causeOf(case_)) ||
        (twin.program.script() != nullptr && !case_.target.isSandboxed))
      continue;
    listener_.onActivity("retesting a fixed bug");
    const Retested result = retest(store_, executor_, store_.findById(twin.id));
    if (result.hasJustComeBack) listener_.onNewBug(result.bug);
  }
}

bool Investigation::joinsStoredBug() {
  // A graver case is reduced, and may then take the entry's place.
  const auto found = tensift::attribute(store_.bugsLike(case_.outcome), case_, [&](const Bug& match, const Bug& entry) {
    return rankingOf(case_).priority >= rankingOf(entry).priority && isExplainedBy(match, match.cause);
  });
  if (!found) return false;
  case_.signature = signatureOf(case_);
  case_.pack.reset();
  store_.atomically([&] { countedUnder_ = join(store_, case_, found->entry.id); });
  case_.next = Step::Done;
  return true;
}

// The known bug's own program is minimal already.
bool Investigation::becomesKnownBug() {
  // So is a generated script that has been cut back to the constructs of one.
  case_.reduced = case_.program.script() != nullptr && causeOf(case_).known != nullptr;
  for (const KnownBug* known : knownBugsLike(case_)) {
    if (known->program.script() != nullptr || !case_.source.empty()) continue;
    const Finding minimal = asFinding(*known, case_);
    if (rankingOf(case_).priority < rankingOf(minimal).priority || !isExplainedBy(minimal, causeOf(minimal))) continue;
    const Outcome outcome = experiment_.run({known->program, {}, {.seeks = case_.outcome}}).outcome;
    if (!isSameFailure(outcome, case_.outcome) || !isRegression(known->program, outcome)) continue;
    std::tie(case_.program, case_.outcome, case_.reduced) = std::tuple(known->program, outcome, true);
    case_.without.clear();
    experiment_.cheapest.reset();
    return true;
  }
  return false;
}

// Each further effort is made only if the cheaper ones have not tied the case to a bug.
void Investigation::attribute() {
  listener_.onActivity("attributing a " + case_.outcome.label());
  retestFixedTwins();
  // One that has shown only beside cures may be their doing, and is not listed until it fails without them.
  const bool canReduce =
      case_.program.script() == nullptr && !isHang(case_) && (!namesItsCause(case_.outcome) || !case_.without.empty());
  const std::vector<Bug> alike = store_.bugsLike(case_.outcome);
  const auto looksStored = [&] {
    return std::ranges::any_of(
        alike, [cause = causeOf(case_)](const Bug& other) { return other.reduced && areOne(other.cause, cause); });
  };
  const auto isExplained = [&] { return joinsStoredBug() || becomesKnownBug(); };
  bool isKnown = isExplained();
  for (const Extent extent : {Extent::Operators, Extent::Conditions}) {
    if (isKnown || !canReduce) break;
    if (reduce(experiment_, extent, hooksWith(looksStored)) == ReductionEnd::Hidden) return drop();
    isKnown = isExplained();
  }
  if (!isKnown && canReduce &&
      std::ranges::any_of(alike, [](const Bug& other) { return !other.bisection.bystanders.empty(); })) {
    case_.bisection.bystanders = bystandersOf(experiment_);
    joinsStoredBug();
  }
  if (case_.next == Step::Done) return;
  case_.signature = signatureOf(case_);
  case_.next = case_.reduced ? Step::Explain : Step::Reduce;
  save();
}

void Investigation::measureRepeatRate() {
  int tries = case_.misses + 1;
  int failures = case_.misses > 0 || occasion_.isFresh ? 1 : 0;
  for (tries -= 1 - failures; tries < (failures == tries ? kTriesOfAFlakyBug : kTriesForARate); ++tries) {
    const Trial trial = experiment_.trialOf(case_.program, experiment_.otherCures());
    failures += isSameFailure(executor_.runOne(trial).outcome, case_.outcome) ? 1 : 0;
  }
  case_.repeatRate = static_cast<double>(failures) / tries;
}

void Investigation::minimize() {
  const bool isScript = case_.program.script() != nullptr;
  const auto noteForm = [&] {
    if (isScript || occasion_.script) forms_.push_back(case_);
    const size_t length = case_.program.length();
    listener_.onActivity(fmt::format(
        "minimizing a {}: {}", case_.outcome.label(),
        isScript ? countOf(length, "line") : fmt::format("{} of {}", length, countOf(case_.opsBefore, "operator"))));
  };
  noteForm();
  const double rate = case_.repeatRate;
  if (!isHang(case_)) measureRepeatRate();
  // Where it has stopped failing, the bug stays as it is.
  if (case_.repeatRate == 0) {
    case_.repeatRate = rate;
    return drop();
  }
  // One gain at a time, or a single hang could take all of a campaign.
  const bool pauses = occasion_.sharesTime && isHang(case_);
  const ReductionHooks hooks = hooksWith([&] {
    noteForm();
    save();
    return pauses;
  });
  const auto start = std::chrono::steady_clock::now();
  const int runsBefore = experiment_.runs;
  const ReductionEnd end = isScript && !case_.target.isSandboxed
                               ? ReductionEnd::Minimal
                               : reduce(experiment_, isHang(case_) ? Extent::Operators : Extent::All, hooks);
  listener_.onReduced(
      {experiment_.runs - runsBefore, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count()});
  if (end == ReductionEnd::Hidden) return drop();
  case_.reduced = end == ReductionEnd::Minimal;
  if (case_.reduced || !pauses) case_.next = Step::Explain;
  polish(experiment_, occasion_.script || (occasion_.isAskedFor && !case_.source.empty()));
  save();
}

void Investigation::explain() {
  const bool isThorough = !occasion_.sharesTime || !isHang(case_);
  listener_.onActivity("bisecting a " + case_.outcome.label());
  // Nobody is going to file a known bug.
  const bool isKnown = occasion_.sharesTime && causeOf(case_).known != nullptr;
  if (isThorough) case_.bisection = bisect(experiment_, !isKnown);
  if (const KnownBug* known = causeOf(case_).known;
      known != nullptr && isThorough && known->program.script() == nullptr)
    case_.isUnlikeKnown = !experiment_.run({known->program, {}, {.seeks = case_.outcome}}).outcome.isBug();
  case_.signature = signatureOf(case_);
  case_.source = sourceAfterRenaming(case_, case_.program.graph());
  retestFixedTwins();
  const std::optional<Attribution> found = tensift::attribute(store_.bugsLike(case_.outcome), case_);
  if (isThorough && (!found || found->isGraver || occasion_.isAskedFor)) {
    const bool isMinor = isKnown || (occasion_.sharesTime && rankingOf(case_).priority == Priority::Low);
    if (!isMinor) locate(experiment_);
    listener_.onActivity("running the repro");
    executor_.prepareReport(case_, forms_, isMinor ? ReproSetting::Warm : ReproSetting::Fresh);
  }
  case_.next = Step::Done;
  bool isEntry = false;
  // Another job may have filed the same bug meanwhile.
  store_.atomically([&] {
    const std::optional<Attribution> now = tensift::attribute(store_.bugsLike(case_.outcome), case_);
    file(now);
    isEntry = !now || (now->isGraver && now->entry.mark.status.empty());
  });
  const Bug bug = writeBugFiles(store_, countedUnder_);
  if (!bug.listedUnder.empty()) writeBugFiles(store_, bug.listedUnder);
  if (isEntry && bug.mark.status.empty()) listener_.onNewBug(bug);
}

void Investigation::file(const std::optional<Attribution>& found) {
  if (found && found->match.signature == case_.signature) {
    // The better program goes under the id that both would have.
    const Bug& twin = found->match;
    const bool isSimpler = case_.program.size() <= twin.program.size() || !twin.reduced || !case_.source.empty();
    if (found->isGraver ||
        (occasion_.isAskedFor && isSimpler && !found->isMilder && (case_.reduced || !twin.reduced))) {
      store_.change(twin.id, [&](Case& stored) {
        case_.bisection.releases = stored.bisection.releases;
        case_.bisection.map = stored.bisection.map;
        std::swap(stored.finding(), case_.finding());
      });
    }
    join(store_, case_, twin.entry());
    countedUnder_ = twin.id;
    return;
  }
  const bool takesOver = found && found->isGraver && found->entry.mark.status.empty();
  if (found && !takesOver) case_.sameAs = found->entry.id;
  const std::string wanted = case_.signature;
  for (int number = 2; occasion_.isFresh && store_.find(bugId(case_.signature)); ++number)
    case_.signature = fmt::format("{} ({})", wanted, number);
  store_.saveProgress(case_);
  countedUnder_ = occasion_.isFresh ? bugId(case_.signature) : case_.id;
  if (occasion_.isFresh) store_.rename(case_.id, countedUnder_);
  if (takesOver) store_.change(found->entry.id, [&](Case& entry) { entry.sameAs = countedUnder_; });
}

}  // namespace tensift
