#include "triage/bisect.h"

#include <fmt/format.h>

#include <ranges>

#include "store/causes.h"
#include "store/identity.h"
#include "targets/target_kind.h"

namespace tensift {
namespace {

using enum Intervention::Kind;

constexpr size_t kMaxStepsWithKernels = 12;

// Only running a script tells its backend and settings.
Capture settingsOf(Experiment& experiment) {
  const Program& program = experiment.finding.program;
  Capture own{.outcome = {}, .settings = experiment.executor.spec().settings};
  for (const NamedArg& option : program.graph().options) own.options.push_back(option.keyword);
  return program.script() != nullptr ? experiment.runWith({}) : own;
}

bool canShow(const Ladder::Stage& stage, const Outcome& outcome) { return outcome.failure || !stage.showsErrorsOnly; }

class Search {
 public:
  explicit Search(Experiment& experiment)
      : experiment_(experiment), outcome_(experiment.finding.outcome), ladder_(ladderOf(experiment)) {}

  Bisection run(bool isForReport) {
    const auto stage = std::ranges::find_if(ladder_.stages, std::bind_front(&Search::isAtFault, this));
    if (stage != ladder_.stages.end()) {
      std::tie(found_.stage, found_.workaround) = std::tie(stage->name, stage->workaround);
      findCulprit(*stage, {stage->ending}, SIZE_MAX);
    }
    const auto late = std::ranges::find_if(ladder_.stages, &Ladder::Stage::actsLate);
    if (isForReport && !isHang(experiment_.finding) && outcome_.stage() != kEagerStage) findRemedy(stage >= late);
    for (const Ladder::Stage& earlier : ladder_.stages | std::views::filter(&Ladder::Stage::actsLate)) {
      const bool isOpen = found_.culprit.empty() && (found_.stage.empty() || found_.stage == earlier.name);
      if (isOpen && outcome_.mismatch) findCulprit(earlier, {}, kMaxStepsWithKernels);
    }
    if (found_.stage.empty()) found_.stage = ladder_.lastStage.empty() ? outcome_.stage() : ladder_.lastStage;
    if (found_.stage.empty()) found_.stage = kCompiledStage;
    if (outcome_.blame) found_.culprit = outcome_.blame->rewrite;
    if (isForReport) ablate();
    found_.bystanders = bystandersOf(experiment_);
    if (blamesLoweringInVain()) std::tie(found_.stage, found_.culprit) = std::pair(ladder_.lastStage, "");
    return found_;
  }

 private:
  // Leaving out a lowering gives its operator a kernel of its own, which cures most wrong fusions and loops too.
  bool blamesLoweringInVain() {
    constexpr std::string_view kLowering = "lowering ";
    if (!outcome_.mismatch || !found_.cure.starts_with(kLowering)) return false;
    const auto isIdle = [&](const Node& node) {
      return operatorOf(node) == found_.culprit &&
             (!computes(node) || std::ranges::count(found_.bystanders, found_.culprit) > 0);
    };
    const auto curesToo = [&](const std::string& step) {
      return step.starts_with(kLowering) && step != found_.cure && experiment_.isCuredBy({{Skip, step}});
    };
    const auto& steps = experiment_.runWith({{StopAfter, std::string(kLoweringStage)}}).outcome.steps;
    return std::ranges::any_of(experiment_.finding.program.graph().nodes, isIdle) ||
           std::ranges::any_of(steps | std::views::take(kMaxStepsWithKernels), curesToo);
  }

  void note(const Intervention& change, const Interventions& context) {
    const Verdict verdict = experiment_.runWith(context + change).outcome.verdict;
    found_.ablation.push_back({change.spelled(), verdict, experiment_.failsWith(context + change)});
  }

  bool isAtFault(const Ladder::Stage& stage) {
    if (stage.name.empty() || !canShow(stage, outcome_)) return false;
    if (ladder_.ablation.empty()) note(stage.ending, {});
    return experiment_.failsWith({stage.ending});
  }

  void findCulprit(const Ladder::Stage& stage, const Interventions& context, size_t limit) {
    for (const std::string& family : stage.steps) {
      const std::vector<std::string>& steps = experiment_.runWith({stage.ending}).outcome.steps;
      const bool isCoarse = family != stage.steps.front();
      std::vector<std::string> cures;
      size_t tried = 0;
      for (const std::string& step : steps) {
        if (!step.starts_with(family + " ") || tried++ >= limit || (!isCoarse && !cures.empty())) continue;
        if (experiment_.isCuredBy(context + Intervention{Skip, step})) cures.push_back(step);
      }
      // Some passes can be left out only as long as no code is generated.
      while (cures.size() > 1 && !experiment_.isCuredBy({{Skip, cures.back()}})) cures.pop_back();
      if (cures.empty()) continue;
      // Leaving out a sound pass hides the fault of a later one that works on what it makes, and seldom the reverse.
      found_.stage = stage.name;
      found_.cure = cures.back();
      found_.enablers.assign(cures.begin(), cures.end() - 1);
      // A coarse step is told of after its parts. Where one of those is skipped, a sibling may do the same harm.
      auto step = std::ranges::find(steps, found_.cure);
      if (isCoarse && step != steps.begin() && step[-1].starts_with(stage.steps.front())) --step;
      found_.culprit = step->substr(step->find(' ') + 1);
      return;
    }
  }

  // The best workaround takes back what the program itself has asked for.
  void findRemedy(bool isLate) {
    const Capture own = settingsOf(experiment_);
    std::vector<Ladder::Remedy> remedies;
    for (const std::string& option : own.options) {
      const std::string value = option == kSharedRandomOption ? "" : experiment_.executor.defaultOf(option);
      const auto listed = std::ranges::find(ladder_.remedies, option, [](const auto& one) { return one.change.name; });
      if (!value.empty())
        remedies.push_back({{Option, option, value}, listed == ladder_.remedies.end() ? "" : listed->stage});
    }
    for (const std::string& undoing : own.undoings) remedies.push_back({{Statement, undoing}});
    if (isLate) std::ranges::copy(ladder_.remedies, std::back_inserter(remedies));
    const auto cure =
        std::ranges::find_if(remedies, [&](const auto& one) { return experiment_.isCuredBy({one.change}); });
    if (cure == remedies.end()) return;
    found_.workaround = cure->change.spelled();
    if (found_.stage.empty() && outcome_.mismatch) found_.stage = cure->stage;
    const std::string setting = cure->change.name.substr(0, cure->change.name.find(' '));
    if (setting.ends_with("_cache")) found_ = {"cache", setting.substr(setting.rfind('.') + 1), found_.workaround};
  }

  void ablate() {
    const bool isInProcess = !experiment_.executor.spec().can().runsInPython;
    // There each try of these costs a worker.
    if (ladder_.ablation.empty() || (isInProcess && (outcome_.isDeath() || isHang(experiment_.finding)))) return;
    found_.ablation.push_back({"as in the repro", outcome_.verdict, true});
    std::string anyCure = ladder_.lastResort;
    for (const Intervention& change : ladder_.ablation) {
      if (isHang(experiment_.finding) && change.name != "backend") continue;
      note(change, isInProcess ? cheapestInterventions(experiment_) : Interventions());
      const bool isFirst = anyCure == ladder_.lastResort || change == Intervention{Skip, found_.stage};
      if (isFirst && experiment_.isCure(found_.ablation.back().verdict)) anyCure = change.spelled();
    }
    if (found_.workaround.empty()) found_.workaround = anyCure;
  }

  Experiment& experiment_;
  const Outcome& outcome_;
  const Ladder ladder_;
  Bisection found_;
};

}  // namespace

Ladder ladderOf(Experiment& experiment) {
  const TargetSpec& target = experiment.executor.spec();
  if (experiment.finding.outcome.stage() == kEagerStage) return {};
  return target.kind().ladder(
      {target, experiment.executor.environment(), experiment.finding.program, settingsOf(experiment).settings.backend});
}

const Interventions& cheapestInterventions(Experiment& experiment) {
  if (experiment.cheapest) return *experiment.cheapest;
  const Interventions others = experiment.otherCures();
  std::vector<Ladder::Stage> stages = isHang(experiment.finding) ? Ladder().stages : ladderOf(experiment).stages;
  std::erase_if(stages, [&](const Ladder::Stage& stage) { return !canShow(stage, experiment.finding.outcome); });
  const auto hides = [&](const Ladder::Stage& stage) { return !experiment.failsWith(others + stage.ending); };
  const auto first = std::ranges::partition_point(stages, hides);
  return experiment.cheapest.emplace(first == stages.end() ? others : others + first->ending);
}

std::vector<std::string> bystandersOf(Experiment& experiment) {
  constexpr size_t kMaxOperators = 6;
  const Outcome& outcome = experiment.finding.outcome;
  const Graph& graph = experiment.finding.program.graph();
  std::vector<std::string> names;
  if (namesItsCause(outcome) || isHang(experiment.finding) || graph.nodes.size() > kMaxOperators) return names;
  for (const Node& node : graph.nodes) {
    if (!computes(node) || !node.callees().empty() || node.results.size() != 1 || node.operands().empty() ||
        std::ranges::count(names, operatorOf(node)) > 0)
      continue;
    names.push_back(operatorOf(node));
    // With two unlike stand-ins, since a rewrite may hold for a few related operators.
    const auto failsWith = [&](const char* standIn) {
      const Trial trial = experiment.trialOf(withStandIn(graph, names, standIn), cheapestInterventions(experiment));
      const Outcome& other = experiment.run(trial).outcome;
      return isSameFailure(other, outcome) && other.isAsPlainAs(outcome);
    };
    if (!failsWith("neg") || !failsWith("cos")) names.pop_back();
  }
  return names;
}

Bisection bisect(Experiment& experiment, bool isForReport) { return Search(experiment).run(isForReport); }

std::string workaroundFor(Executor& executor, const Script& script, const Finding& minimal) {
  const auto cures = [&](const Intervention& change) {
    return executor.runOne({script, {change}}).outcome.verdict == Verdict::Ok;
  };
  constexpr std::string_view kOptions = "options=";
  const std::string& found = minimal.bisection.workaround;
  if (found.starts_with(kOptions) && cures({Keyword, "options", found.substr(kOptions.size())})) return found;
  std::set<std::string> tried{""};
  for (const SourcePlace& place : minimal.sourceOfOperators()) {
    if (!tried.insert(place.function).second ||
        !cures({Statement, fmt::format("leave_to_eager({})", pythonString(place.function))}))
      continue;
    return fmt::format("@torch.compiler.disable on {} in {}", place.function.substr(place.function.find(':') + 1),
                       fs::path(place.file).filename().string());
  }
  return "";
}

}  // namespace tensift
