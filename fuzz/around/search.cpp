#include "fuzz/around/search.h"

#include <numeric>

#include "fuzz/around/neighbourhood.h"
#include "fuzz/around/same_bug.h"
#include "store/identity.h"
#include "support/interrupt.h"
#include "targets/target_kind.h"
#include "triage/bisect.h"
#include "triage/reduction.h"
#include "triage/retest.h"

namespace tensift {
namespace {

using Variants = std::vector<Neighbourhood::Variant>;

constexpr size_t kVariantsInRound = 20;
// From then on, only what fails on the fixed build is tried on the other.
constexpr uint64_t kAmpleEvidence = 3 * kLeastEvidence;
constexpr size_t kMostExamples = 3;
constexpr size_t kChangesInMap = 8;
// The others stop once the stage of the bug is past.
constexpr size_t kVariantsForOneWhole = 4;

class Search {
 public:
  Search(const AroundPlan& plan, Workers& workers, AroundResult& result)
      : plan_(plan),
        old_(workers.of(plan.bug.target)),
        fixed_(plan.fixed ? &workers.of(*plan.fixed) : nullptr),
        result_(result),
        neighbourhood_(plan.bug.program.graph(),
                       {"", plan.seed, 0, limitsOf(plan.bug.target.can(), false), plan.filter}) {
    const bool isEarly = std::ranges::count(kEarlyStages, plan.bug.bisection.stage) > 0;
    if (isEarly && plan.bug.target.can().stopsEarly &&
        showsBug(old_.runOne({plan.bug.program, {{Intervention::Kind::StopAfter, std::string(kPassesStage)}}}).outcome))
      stopAfter_ = kPassesStage;
    if (fixed_ == nullptr) return;
    result_.ownOutcome = fixed_->runOne({plan.bug.program}).outcome;
    if (!result_.ownOutcome.isBug()) return;
    Finding still = findingOf(plan.bug.program, result_.ownOutcome);
    still.reduced = true;
    result_.stillFailing.push_back(std::move(still));
  }

  // False if it has nothing left to try.
  bool runRound() {
    const Variants variants = neighbourhood_.take(std::min<uint64_t>(kVariantsInRound, plan_.runs - result_.tried()));
    const bool asksOld = fixed_ == nullptr || result_.failedBefore < kAmpleEvidence;
    const std::vector<Outcome> before = asksOld ? outcomesOf(old_, variants) : std::vector<Outcome>();
    const std::vector<Outcome> now = fixed_ != nullptr ? outcomesOf(*fixed_, variants) : before;
    for (size_t i = 0; i < variants.size(); ++i) {
      ++result_.verdicts[static_cast<size_t>(now[i].verdict)];
      if (asksOld) count(variants[i], before[i], now[i]);
    }
    for (size_t i = 0; i < variants.size(); ++i) {
      if (now[i].isBug() && !isSettled()) lookInto(variants[i], now[i], asksOld);
    }
    return !variants.empty() && !isSettled();
  }

 private:
  static constexpr auto kEarlyStages =
      std::to_array<std::string_view>({"dynamo", "aot_autograd", "decomposition", "inductor_pass"});

  bool showsBug(const Outcome& outcome) const { return hasSymptomOf(plan_.bug, outcome); }
  bool isSettled() const { return result_.stillFailing.size() + result_.newlyFailing.size() >= kMostExamples; }

  Finding findingOf(const Program& program, const Outcome& outcome) const {
    WorkerExecutor& executor = fixed_ != nullptr ? *fixed_ : old_;
    return {.target = executor.spec(), .environment = executor.environment(), .program = program, .outcome = outcome};
  }

  std::vector<Outcome> outcomesOf(WorkerExecutor& executor, const Variants& variants) const {
    std::vector<Pack> packs;
    for (const auto& variant : variants)
      packs.push_back({{variant.graph}, packs.size() % kVariantsForOneWhole == 0 ? "" : stopAfter_, {}, true});
    std::vector<Outcome> outcomes;
    if (executor.spec().can().runsBatches && !packs.empty()) {
      const auto answer = executor.target().runBatch(packs);
      for (const PackResult& result : answer.index() == 0 ? std::get<0>(answer) : std::vector<PackResult>())
        outcomes.push_back(result.outcomes.front());
    }
    while (outcomes.size() < variants.size())
      outcomes.push_back(executor.runOne({variants[outcomes.size()].graph}).outcome);
    return outcomes;
  }

  void count(const Neighbourhood::Variant& variant, const Outcome& before, const Outcome& now) {
    ++result_.triedBefore;
    if (showsBug(before)) {
      ++result_.failedBefore;
      result_.passNow += isCure(now) ? 1 : 0;
      neighbourhood_.noteFailing(variant);
    }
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
    return outcome.verdict == (plan_.bug.outcome.eagerRejects ? Verdict::Invalid : Verdict::Ok) ||
           !outcome.refusal.empty();
  }

  // A variant that holds one which is already reduced would most likely come down to that.
  bool isExplained(const Graph& graph, const Outcome& outcome) const {
    const auto explains = [&](const Finding& minimal) {
      return indexOf(minimal.outcome) == indexOf(outcome) &&
             (namesItsCause(outcome) || !minimal.reduced ||
              (contains(graph, minimal) &&
               std::ranges::includes(conditionsOf(graph), conditionsOf(minimal.program.graph()))));
    };
    return std::ranges::any_of(result_.stillFailing, explains) || std::ranges::any_of(result_.newlyFailing, explains) ||
           std::ranges::any_of(result_.others, explains);
  }

  void lookInto(const Neighbourhood::Variant& variant, const Outcome& seen, bool isCounted) {
    if ((seen.rank() > 0 && !showsBug(seen)) || seen.stage() == kEagerStage || isExplained(variant.graph, seen)) return;
    if (fixed_ == nullptr) {
      if (!showsBug(seen)) result_.others.push_back(findingOf(variant.graph, seen));
      return;
    }
    Finding finding = findingOf(variant.graph, fixed_->runOne({variant.graph}).outcome);
    if (!finding.outcome.isBug()) return;
    const Outcome before = old_.runOne({variant.graph}).outcome;
    if (!isCounted) count(variant, before, finding.outcome);
    const bool isNew = before.verdict == (finding.outcome.eagerRejects ? Verdict::Invalid : Verdict::Ok);
    if (!isNew && !showsBug(before)) return result_.others.push_back(std::move(finding));
    ReductionHooks hooks;
    // It must not slip to a failure that has another history.
    hooks.counts = [&](const Program& simpler, const Outcome&) {
      const Outcome old = old_.runOne({simpler, {}, {.seeks = before}, true, true}).outcome;
      return isNew ? old.verdict == before.verdict : showsBug(old);
    };
    Experiment experiment(*fixed_, finding);
    for (const Extent extent : {Extent::Operators, Extent::Conditions}) reduce(experiment, extent, hooks);
    if (isExplained(finding.program.graph(), finding.outcome)) return;
    finding.reduced = true;
    const bool isSame = !isNew && isSameBug(plan_.bug, old_, finding.program);
    if (isNew || isSame) reduce(experiment, Extent::All, hooks);
    (isNew ? result_.newlyFailing : isSame ? result_.stillFailing : result_.others).push_back(finding);
  }

  const AroundPlan& plan_;
  WorkerExecutor& old_;
  WorkerExecutor* fixed_;
  AroundResult& result_;
  Neighbourhood neighbourhood_;
  std::string stopAfter_;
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
