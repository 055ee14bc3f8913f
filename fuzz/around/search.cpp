#include "fuzz/around/search.h"

#include <numeric>

#include "fuzz/around/aims.h"
#include "fuzz/around/neighbourhood.h"
#include "fuzz/around/same_bug.h"
#include "fuzz/schedule/packing.h"
#include "store/identity.h"
#include "support/interrupt.h"
#include "targets/target_kind.h"
#include "triage/bisect.h"
#include "triage/reduction.h"
#include "triage/retest.h"

namespace tensift {
namespace {

using Variants = std::vector<Neighbourhood::Variant>;

constexpr size_t kVariantsInRound = 24;
// In judging a fix, the first rounds keep to single changes, and so does every third after them.
constexpr size_t kNearRounds = 2;
// Of the far variants that pass before the fix, one in so many is tried with it, for a regression.
constexpr size_t kPassingForOneTried = 3;
// Of those that pass in a round, so many are traced.
constexpr size_t kTracedInRound = 3;
constexpr size_t kMostExamples = 3;
constexpr size_t kChangesInMap = 8;
// The others leave out the stages that the bug does without.
constexpr size_t kPacksForOneWhole = 4;
constexpr size_t kOperatorsInPack = 24;
// With another number, a loop may never end.
constexpr int kCpuSecondsOfScript = 30;

class Search {
 public:
  Search(const AroundPlan& plan, Workers& workers, AroundResult& result)
      : plan_(plan),
        old_(workers.of(plan.bug.target)),
        fixed_(plan.fixed ? &workers.of(*plan.fixed) : nullptr),
        result_(result),
        aims_(plan.bug, old_, plan.fixed),
        neighbourhood_(plan.bug.program, {"", plan.seed, 0, limitsOf(plan.bug.target.can(), false), plan.filter}) {
    const bool isEarly = std::ranges::count(kEarlyStages, plan.bug.bisection.stage) > 0;
    if (isEarly && plan.bug.target.can().stopsEarly &&
        showsBug(old_.runOne({plan.bug.program, {{Intervention::Kind::StopAfter, std::string(kPassesStage)}}}).outcome))
      stopAfter_ = kPassesStage;
    if (!isScript() && showsBug(old_.runOne({.program = plan.bug.program, .shortcut = Shortcut::LateEntry}).outcome))
      shortcut_ = Shortcut::LateEntry;
    if (fixed_ == nullptr) return;
    result_.ownOutcome = fixed_->runOne({plan.bug.program}).outcome;
    if (!result_.ownOutcome.isBug()) return;
    Finding still = findingOf(*fixed_, plan.bug.program, result_.ownOutcome);
    still.reduced = true;
    if (isScript()) fixed_->prepareReport(still, {}, ReproSetting::Warm);
    result_.stillFailing.push_back(std::move(still));
  }

  // False if it has nothing left to try.
  bool runRound() {
    const bool staysNear = fixed_ == nullptr || rounds_ < kNearRounds || rounds_ % 3 == 0;
    ++rounds_;
    const Variants variants =
        neighbourhood_.take(std::min<uint64_t>(kVariantsInRound, plan_.runs - result_.tried()), staysNear);
    const std::vector<Outcome> before = outcomesOf(old_, variants);
    for (size_t i = 0; i < variants.size(); ++i) {
      count(variants[i], before[i]);
      if (showsBug(before[i]) || isCure(before[i])) neighbourhood_.noteOutcome(variants[i], showsBug(before[i]));
      if (fixed_ == nullptr && showsBug(before[i])) neighbourhood_.noteFailing(variants[i]);
      if (before[i].isBug() && !showsBug(before[i])) keepOther(old_, variants[i].program, before[i]);
    }
    noteReach(variants, before);
    if (fixed_ != nullptr) tryWithFix(variants, before);
    return !variants.empty() && !isSettled();
  }

 private:
  static constexpr auto kEarlyStages =
      std::to_array<std::string_view>({"dynamo", "aot_autograd", "decomposition", "inductor_pass"});

  bool showsBug(const Outcome& outcome) const { return hasSymptomOf(plan_.bug, outcome); }
  bool isScript() const { return plan_.bug.program.script() != nullptr; }
  bool isSettled() const { return result_.stillFailing.size() + result_.newlyFailing.size() >= kMostExamples; }

  static Finding findingOf(WorkerExecutor& executor, const Program& program, const Outcome& outcome) {
    return {.target = executor.spec(), .environment = executor.environment(), .program = program, .outcome = outcome};
  }

  // A sample of the passing variants stands for the others, and so does one of the failing, which need no tracing.
  void noteReach(const Variants& variants, const std::vector<Outcome>& before) {
    const auto passing = std::ranges::count_if(before, [&](const Outcome& outcome) { return isCure(outcome); });
    const size_t step = 1 + (passing / (kTracedInRound + 1));
    for (size_t i = rounds_ % step; i < variants.size() && !aims_.isEmpty(); i += step) {
      if (showsBug(before[i])) neighbourhood_.noteReach(variants[i], true, false);
      if (isCure(before[i])) neighbourhood_.noteReach(variants[i], aims_.areReachedBy(variants[i].program), true);
    }
  }

  void tryWithFix(const Variants& variants, const std::vector<Outcome>& before) {
    Variants again;
    std::vector<bool> hasFailed;
    for (size_t i = 0; i < variants.size(); ++i) {
      const bool mayRegress = isCure(before[i]) && (variants[i].distance == 1 || i % kPassingForOneTried == 0);
      if (!showsBug(before[i]) && !mayRegress) continue;
      again.push_back(variants[i]);
      hasFailed.push_back(showsBug(before[i]));
    }
    const std::vector<Outcome> now = outcomesOf(*fixed_, again);
    for (size_t i = 0; i < now.size(); ++i) {
      // Only where the fix helps is it certain that the walk has not strayed to another bug.
      if (hasFailed[i] && isCure(now[i])) neighbourhood_.noteFailing(again[i]);
      (hasFailed[i] ? result_.passNow : result_.stillPass) += isCure(now[i]) ? 1 : 0;
      if (now[i].isBug() && !isSettled()) lookInto(again[i].program, now[i]);
    }
  }

  std::vector<Outcome> outcomesOf(WorkerExecutor& executor, const Variants& variants) const {
    std::vector<std::optional<Outcome>> known(variants.size());
    if (executor.spec().can().runsBatches && !variants.empty() && !isScript()) runInPacks(executor, variants, known);
    std::vector<Outcome> outcomes;
    outcomes.reserve(variants.size());
    for (size_t i = 0; i < variants.size(); ++i)
      outcomes.push_back(known[i] ? *known[i]
                                  : executor
                                        .runOne({variants[i].program,
                                                 {},
                                                 {.seeks = plan_.bug.outcome, .cpuSeconds = kCpuSecondsOfScript},
                                                 true,
                                                 isScript() ? Shortcut::None : Shortcut::QuickBuild})
                                        .outcome);
    return outcomes;
  }

  // Those of a pack that crashes get no outcome.
  void runInPacks(WorkerExecutor& executor, const Variants& variants,
                  std::vector<std::optional<Outcome>>& outcomes) const {
    std::vector<const Graph*> graphs;
    graphs.reserve(variants.size());
    for (const auto& variant : variants) graphs.push_back(&variant.program.graph());
    const bool staysAlone = plan_.bug.outcome.failure || plan_.bug.outcome.eagerRejects;
    const auto groups = indicesInPacks(graphs, [&](size_t) { return staysAlone; }, kOperatorsInPack);
    std::vector<Pack> packs;
    for (const std::vector<size_t>& group : groups) {
      packs.push_back(packs.size() % kPacksForOneWhole == 0 ? Pack{{}, "", {}, Shortcut::QuickBuild}
                                                            : Pack{{}, stopAfter_, {}, shortcut_});
      for (const size_t i : group) packs.back().members.push_back(variants[i].program.graph());
    }
    const auto answer = executor.target().runBatch(packs);
    for (size_t i = 0; i < groups.size() && answer.index() == 0; ++i) {
      const std::vector<Outcome>& own = std::get<0>(answer)[i].outcomes;
      for (size_t member = 0; member < own.size(); ++member) outcomes[groups[i][member]] = own[member];
    }
  }

  void count(const Neighbourhood::Variant& variant, const Outcome& before) {
    ++result_.verdicts[static_cast<size_t>(before.verdict)];
    result_.failedBefore += showsBug(before) ? 1 : 0;
    if (variant.distance > 1 || (!showsBug(before) && !isCure(before))) return;
    auto row = std::ranges::find(result_.map, variant.respect, &MapRow::respect);
    if (row == result_.map.end()) row = result_.map.insert(row, {variant.respect});
    // A change can be made in several ways, and counts as failing if one of them does.
    if (showsBug(before)) std::erase(row->passing, variant.change);
    std::vector<std::string>& changes = showsBug(before) ? row->failing : row->passing;
    if (changes.size() < kChangesInMap &&
        std::ranges::count(changes, variant.change) + std::ranges::count(row->failing, variant.change) == 0)
      changes.push_back(variant.change);
  }

  bool isCure(const Outcome& outcome) const {
    return outcome.verdict == rightVerdictOf(plan_.bug) || !outcome.refusal.empty();
  }

  // A variant that holds one which is already reduced would most likely come down to that.
  bool isExplained(const Program& program, const Outcome& outcome) const {
    const auto explains = [&](const Finding& minimal) {
      return indexOf(minimal.outcome) == indexOf(outcome) &&
             (isScript() || namesItsCause(outcome) || (!minimal.reduced && !showsBug(outcome)) ||
              (contains(program, minimal) &&
               std::ranges::includes(conditionsOf(program.graph()), conditionsOf(minimal.program.graph()))));
    };
    return std::ranges::any_of(result_.stillFailing, explains) || std::ranges::any_of(result_.newlyFailing, explains) ||
           std::ranges::any_of(result_.others, explains);
  }

  void keepOther(WorkerExecutor& executor, const Program& program, const Outcome& outcome) {
    if (outcome.rank() == 0 && !isExplained(program, outcome))
      result_.others.push_back(findingOf(executor, program, outcome));
  }

  void lookInto(const Program& program, const Outcome& seen) {
    if ((seen.rank() > 0 && !showsBug(seen)) || seen.stage() == kEagerStage || isExplained(program, seen)) return;
    Finding finding = findingOf(*fixed_, program, fixed_->runOne({program}).outcome);
    if (!finding.outcome.isBug()) return;
    const Outcome before = old_.runOne({program}).outcome;
    const bool isNew = before.verdict == rightVerdictOf(finding);
    if (!isNew && !showsBug(before)) return keepOther(*fixed_, program, finding.outcome);
    ReductionHooks hooks;
    // It must not slip to a failure that has another history. But one with another symptom may only have been hidden by
    // the bug, and then it needs none of that.
    hooks.counts = [&](const Program& simpler, const Outcome&) {
      if (!isNew && !showsBug(seen)) return true;
      const Outcome old = old_.runOne({simpler, {}, {.seeks = before}, true, Shortcut::QuickBuild}).outcome;
      return isNew ? old.verdict == before.verdict : showsBug(old);
    };
    Experiment experiment(*fixed_, finding);
    reduce(experiment, Extent::Operators, hooks);
    if (!isScript()) reduce(experiment, Extent::Conditions, hooks);
    if (isExplained(finding.program, finding.outcome)) return;
    finding.reduced = true;
    const bool isSame = !isNew && isSameBug(plan_.bug, old_, finding.program);
    const bool regresses = isNew || (!isSame && isCure(old_.runOne({finding.program}).outcome));
    if (!isScript() && (isNew || (isSame && showsBug(seen)))) reduce(experiment, Extent::All, hooks);
    if (isScript() && (regresses || isSame)) fixed_->prepareReport(finding, {}, ReproSetting::Warm);
    (regresses ? result_.newlyFailing : isSame ? result_.stillFailing : result_.others).push_back(finding);
  }

  const AroundPlan& plan_;
  WorkerExecutor& old_;
  WorkerExecutor* fixed_;
  AroundResult& result_;
  Aims aims_;
  Neighbourhood neighbourhood_;
  std::string stopAfter_;
  Shortcut shortcut_ = Shortcut::QuickBuild;
  size_t rounds_ = 0;
};

}  // namespace

uint64_t AroundResult::tried() const { return std::reduce(verdicts.begin(), verdicts.end()); }

FixVerdict AroundResult::verdict() const {
  if (!newlyFailing.empty()) return FixVerdict::Regresses;
  if (!stillFailing.empty()) return FixVerdict::Incomplete;
  const bool isCured = ownOutcome.verdict != Verdict::Inconclusive;
  return isCured && passNow >= kLeastEvidence ? FixVerdict::Complete : FixVerdict::Inconclusive;
}

AroundResult searchAround(const AroundPlan& plan, Workers& workers,
                          const std::function<void(const AroundResult&)>& onProgress) {
  const auto start = std::chrono::steady_clock::now();
  AroundResult result;
  // Once the verdict stands, further examples are worth less than the wait.
  const auto hasTime = [&] {
    const double share =
        result.verdict() == FixVerdict::Incomplete || result.verdict() == FixVerdict::Regresses ? 0.5 : 1;
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() < share * plan.seconds;
  };
  try {
    Search search(plan, workers, result);
    while (hasTime() && result.tried() < plan.runs && search.runRound()) onProgress(result);
  } catch (const Interrupted&) {
    // A failure may have been left unexplained.
    result.ownOutcome = {Verdict::Inconclusive, "the search was interrupted"};
  }
  return result;
}

}  // namespace tensift
