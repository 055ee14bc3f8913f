#include "triage/reduction.h"

#include <chrono>

#include "graph/ir/input_rules.h"
#include "graph/ir/ordinary.h"
#include "minimizer/script/minimizer.h"
#include "triage/bisect.h"
#include "worker/python_tools.h"

namespace tensift {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int kLeastRunsWithoutGain = 20;
// With a line less, a loop may never end.
constexpr double kTimesTheOriginal = 3;
constexpr int kSpareCpuSeconds = 2;

// Eager's answer to a program, without what depends on its sizes and names.
std::string eagersAnswer(const Trace& trace) {
  return trace.failure ? failureKey(failedWith(Verdict::Invalid, *trace.failure)) : "";
}

bool isOrdinary(const Graph& graph, const Trace& trace) {
  const auto isEmpty = [](const auto& value) { return elementCount(value.second.type.shape) == 0; };
  return edgeCaseIn(graph).empty() && std::ranges::none_of(trace.values, isEmpty);
}

bool isFinite(const Trace& trace) {
  return std::ranges::all_of(trace.values, [](const auto& value) { return value.second.isFinite(); });
}

std::pair<Shape, Shape> wrongElementOf(const Outcome& outcome) {
  if (!outcome.mismatch || outcome.mismatch->excerpt.wrong.empty()) return {};
  const Excerpt& excerpt = outcome.mismatch->excerpt;
  const auto place = static_cast<int64_t>(excerpt.start + excerpt.wrong.front());
  Shape index = contiguousStrides(excerpt.shape);
  for (size_t d = 0; d < index.size(); ++d) index[d] = place / index[d] % excerpt.shape[d];
  return {excerpt.shape, index};
}

ScriptSubject scriptEdits() {
  ScriptSubject subject;
  subject.passes = callPythonTool("reduce.edits.passes");
  subject.countEdits = [](const std::string& source, const std::string& pass) -> size_t {
    return callPythonTool("reduce.edits.count", {{"source", source}, {"name", pass}});
  };
  subject.edit = [](const std::string& source, const std::string& pass, size_t first, size_t last) {
    const Json edited =
        callPythonTool("reduce.edits.apply", {{"source", source}, {"name", pass}, {"first", first}, {"last", last}});
    return edited.is_null() ? std::nullopt : std::optional<std::string>(edited);
  };
  return subject;
}

class Reduction {
 public:
  Reduction(Experiment& experiment, Extent extent, const ReductionHooks& hooks)
      : experiment_(experiment), finding_(experiment.finding), original_(finding_), extent_(extent), hooks_(hooks) {}

  ReductionEnd run() {
    // To learn the stage of a wrong result takes whole runs, so it waits for a short graph.
    if (finding_.program.graph().nodes.size() > kLongGraph) {
      trial_.with = finding_.outcome.mismatch ? experiment_.otherCures() : cheapestInterventions(experiment_);
      searchGraph(Extent::Stretch);
    }
    search(cheapestInterventions(experiment_));
    if (!isHang(finding_) && !failsUnchanged()) {
      finding_ = original_;
      if (!finding_.without.empty() && !experiment_.failsWith({})) return ReductionEnd::Hidden;
      isStopped_ = hooks_.onGain();
      trial_.isHasty = false;
      experiment_.shortcut = Shortcut::None;
      search(experiment_.cheapest.emplace());
    }
    finding_.without.clear();
    return isStopped_ ? ReductionEnd::Stopped : ReductionEnd::Minimal;
  }

 private:
  // What gets reported must fail with the whole compiler, before a thorough judge.
  bool failsUnchanged() {
    const bool isWorthGaining = !std::exchange(isStopped_, false);
    trial_.with.clear();
    trial_.limits.cpuSeconds = 0;
    trial_.isHasty = finding_.program.script() != nullptr;
    trial_.shortcut = Shortcut::None;
    lastGain_ = Clock::now();
    const bool fails = stillFails(finding_.program);
    if (fails) adopt(finding_.program);
    isStopped_ = !isWorthGaining;
    return fails;
  }

  void search(const Interventions& with) {
    trial_.with = with;
    lastGain_ = Clock::now();
    if (finding_.program.script() != nullptr) return searchScript(*original_.program.script());
    if (extent_ == Extent::All) restateWithOrdinaryInputs();
    searchGraph(extent_);
  }

  // A bug that was met at an edge may not need one, and then matters far more.
  void restateWithOrdinaryInputs() {
    const Graph& graph = finding_.program.graph();
    if (edgeCaseIn(graph).empty() || finding_.outcome.eagerRejects || finding_.outcome.isDeath()) return;
    const Graph ordinary = withOrdinaryInputs(graph);
    const auto isSound = [&](const Input& input) {
      return input.shares.empty() && findInputFault(input, ordinary.inputs).empty();
    };
    if (!std::ranges::all_of(ordinary.inputs, isSound) || experiment_.executor.trace(ordinary, false).failure) return;
    if (stillFails(ordinary)) gain(ordinary);
  }

  void searchGraph(Extent extent) {
    const Outcome& original = original_.outcome;
    const bool valuesMatter = dependsOnValues(original) || original.blame || original.stage() == kEagerStage;
    const Trace start = experiment_.executor.trace(finding_.program.graph(), valuesMatter);
    const std::string answer = eagersAnswer(start);
    const bool staysOrdinary = isOrdinary(finding_.program.graph(), start);
    const bool staysFinite = staysOrdinary && isFinite(start);
    // The target's PyTorch may accept what the bundled LibTorch does not. Then only the target can sift candidates.
    const bool oracleDissents = !answer.empty() && !original.eagerRejects && original.stage() != kEagerStage;
    Subject subject;
    subject.extent = extent;
    subject.valuesMatter = valuesMatter;
    subject.evaluate = [&](const Graph& candidate) -> std::optional<Values> {
      if (isStopped_) return std::nullopt;
      Trace trace = experiment_.executor.trace(candidate, subject.valuesMatter);
      // It would rank lower, and might be another bug.
      if ((staysOrdinary && !isOrdinary(candidate, trace)) || (staysFinite && !isFinite(trace))) return std::nullopt;
      return oracleDissents || eagersAnswer(trace) == answer ? std::optional(std::move(trace.values)) : std::nullopt;
    };
    subject.stillFails = std::bind_front(&Reduction::stillFails, this);
    subject.whichStillFail = [&](const std::vector<Graph>& all) { return whichStillFail({all.begin(), all.end()}); };
    subject.onGain = std::bind_front(&Reduction::gain, this);
    subject.wrongElement = [&](const Graph& graph) {
      return wrongElementOf(graph.nodes.size() > kLongGraph ? finding_.outcome : resultOf(graph).outcome);
    };
    subject.width = experiment_.executor.widthFor(trialOf(finding_.program));
    minimize(finding_.program.graph(), subject);
  }

  void searchScript(const Script& script) {
    const Outcome& original = original_.outcome;
    const auto withSource = [&](const std::string& source) {
      Script edited = script;
      edited.source = source;
      return Program(edited);
    };
    const Intervention lesser{Intervention::Kind::Keyword, "backend", R"("aot_eager")"};
    const bool hasBackend = !trial_.with.empty() && trial_.with.back().name == lesser.name;
    if (original.mismatch && !hasBackend && !experiment_.failsWith({lesser})) mustPassWith_ = lesser;
    if (original.verdict != Verdict::Timeout) {
      // A run stops at the bug, and the rest must not break: the repro has to pass once the bug is fixed.
      trial_.limits.countsErrors = !original.eagerRejects && original.stage() != kEagerStage;
      const Capture& start = resultOf(script);
      errorsInEager_ = start.errorsInEager;
      nonfiniteCalls_ = start.nonfiniteCalls;
      trial_.limits.cpuSeconds = static_cast<int>(std::ceil(kTimesTheOriginal * start.cpuSeconds)) + kSpareCpuSeconds;
    }
    ScriptSubject subject = scriptEdits();
    subject.whichStillFail = [&](const std::vector<std::string>& sources) {
      std::vector<Program> candidates;
      std::ranges::transform(sources, std::back_inserter(candidates), withSource);
      return whichStillFail(candidates);
    };
    subject.onGain = [&](const std::string& source) { gain(withSource(source)); };
    subject.width = [&] { return experiment_.executor.widthFor(trialOf(script)); };
    minimizeScript(script.source, subject);
  }

  Trial trialOf(const Program& program) const {
    Trial trial = trial_;
    trial.program = program;
    return trial;
  }
  const Capture& resultOf(const Program& program) { return experiment_.run(trialOf(program)); }
  bool stillFails(const Program& candidate) { return whichStillFail({candidate}).front(); }

  // The gate through which every candidate goes.
  std::vector<bool> whichStillFail(const std::vector<Program>& candidates) {
    std::vector<bool> answers(candidates.size());
    if (isStopped_) return answers;
    std::vector<Trial> trials;
    std::ranges::transform(candidates, std::back_inserter(trials), std::bind_front(&Reduction::trialOf, this));
    const std::vector<const Capture*> captures = experiment_.run(trials);
    for (size_t i = 0; i < candidates.size(); ++i) answers[i] = showsTheBug(candidates[i], *captures[i]);
    runsWithoutGain_ += static_cast<int>(candidates.size());
    isStopped_ = runsWithoutGain_ > kLeastRunsWithoutGain &&
                 std::chrono::duration<double>(Clock::now() - lastGain_).count() > hooks_.secondsWithoutGain;
    return answers;
  }

  bool showsTheBug(const Program& candidate, const Capture& capture) {
    const Outcome& outcome = capture.outcome;
    const Outcome& original = original_.outcome;
    if (!isSameFailure(outcome, original)) {
      // A script with a line less may fail in any way. A graph's other failure may be the interventions' doing.
      if (!outcome.isBug() || candidate.script() != nullptr || !otherKeys_.insert(failureKey(outcome)).second)
        return false;
      const Outcome& whole = experiment_.run(experiment_.trialOf(candidate, {})).outcome;
      if (whole.isBug() && !isSameFailure(whole, original)) hooks_.onOtherBug(candidate, whole);
      return false;
    }
    return outcome.verdict == original.verdict && outcome.eagerRejects == original.eagerRejects &&
           (!outcome.isFaint() || finding_.outcome.isFaint()) && outcome.isAsPlainAs(original) &&
           capture.nonfiniteCalls <= nonfiniteCalls_ && capture.errorsInEager <= errorsInEager_ &&
           !(mustPassWith_ && experiment_.run({candidate, {*mustPassWith_}, trial_.limits}).outcome.isBug()) &&
           hooks_.counts(candidate, outcome);
  }

  void adopt(const Program& simpler) {
    const Capture& capture = resultOf(simpler);
    finding_.program = simpler;
    finding_.outcome = capture.outcome;
    finding_.outcome.steps.clear();
    errorsInEager_ = capture.errorsInEager;
    nonfiniteCalls_ = capture.nonfiniteCalls;
    if (simpler.script() == nullptr) return;
    Script script = *simpler.script();
    script.operators = capture.operators;
    finding_.program = script;
  }

  void gain(const Program& simpler) {
    if (simpler.length() != finding_.program.length())
      std::tie(lastGain_, runsWithoutGain_) = std::pair(Clock::now(), 0);
    adopt(simpler);
    isStopped_ |= hooks_.onGain();
  }

  Experiment& experiment_;
  Finding& finding_;
  const Finding original_;
  Extent extent_;
  const ReductionHooks& hooks_;
  // How each candidate is run.
  Trial trial_ = experiment_.trialOf({}, {});
  // One wrong result looks like another, so a script that fails at an earlier stage than the original is another bug.
  std::optional<Intervention> mustPassWith_;
  int errorsInEager_ = 0;
  int nonfiniteCalls_ = 0;
  std::set<std::string> otherKeys_;
  Clock::time_point lastGain_ = Clock::now();
  int runsWithoutGain_ = 0;
  bool isStopped_ = false;
};

}  // namespace

ReductionEnd reduce(Experiment& experiment, Extent extent, const ReductionHooks& hooks) {
  return Reduction(experiment, extent, hooks).run();
}

}  // namespace tensift
