#include "capture/judged_call.h"

#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>

#include "capture/python_values.h"
#include "capture/traced_graph.h"
#include "graph/ir/edit.h"
#include "oracle/eager/eager.h"
#include "oracle/judge/compare_values.h"
#include "oracle/judge/judge.h"
#include "oracle/judge/tolerances.h"
#include "oracle/judge/whole_error.h"
#include "outcome/json.h"

namespace tensift {
namespace {

constexpr const char* kMovesFurther =
    "the results differ a little, but further than eager's own does between runs that round differently";

// Each takes the Python expression that leads to a value.
bool isInResult(const std::string& place) { return place.starts_with("result"); }
bool isInArguments(const std::string& place) { return place.starts_with("args[") || place.starts_with("kwargs["); }

// Python counts the tensors that it watches, and the judge a graph's inputs.
RunResult inTermsOf(const Graph& graph, const std::vector<std::string>& watched, RunResult result) {
  const auto position = [&](size_t index) -> size_t {
    if (index >= watched.size()) return graph.inputs.size() + index - watched.size();
    return std::ranges::find(graph.inputs, watched[index], &Input::name) - graph.inputs.begin();
  };
  for (Observation& observation : result.observations) {
    if (observation.slot.role != Slot::Role::Output) observation.slot.index = position(observation.slot.index);
    if (observation.aliases) std::ranges::transform(*observation.aliases, observation.aliases->begin(), position);
  }
  return result;
}

// One operator of which nothing is known.
Graph blackBox(const std::vector<std::string>& watched, size_t outputs) {
  Graph graph;
  Node node{{}, "unknown", {}};
  for (const std::string& name : watched) graph.inputs.push_back({name, {}});
  for (size_t i = 0; i < outputs; ++i) node.results.push_back(fmt::format("v{}", i));
  graph.outputs = node.results;
  graph.nodes.push_back(node);
  return graph;
}

bool replays(const Graph& trace, const RunResult& eager) {
  const RunResult replayed = runEager(trace);
  const auto isMatched = [&](const Observation& observation) {
    const Observation* twin = replayed.find(observation.slot);
    return twin != nullptr && twin->tensor.type == observation.tensor.type;
  };
  return replayed.failure.has_value() == eager.failure.has_value() &&
         std::ranges::all_of(eager.observations, isMatched);
}

// A trace has the forward pass alone, and so lacks what a hook or a custom backward does.
bool hasOtherGradient(const RunResult& replayed, const RunResult& eager, const Slot& slot) {
  const Observation* twin = replayed.find(slot);
  return slot.role == Slot::Role::Gradient && twin != nullptr && twin->tensor.type == eager.find(slot)->tensor.type &&
         weighDifference(eager.find(slot)->tensor, twin->tensor, 0) != Difference::Rounding;
}

double roundingIn(const RunResult& eager, const RunResult& compiled) {
  double share = 0;
  for (const Observation& got : compiled.observations) {
    const Observation* want = eager.find(got.slot);
    if (want == nullptr || want->tensor.type != got.tensor.type || want->tensor.cells == got.tensor.cells) continue;
    // Two NaNs, or two zeros, may differ in their bits alone.
    if (const double distance = distanceBetween(want->tensor, got.tensor); distance > 0)
      share = std::max(share, std::min(1.0, distance / largestOf(want->tensor)));
  }
  return share;
}

bool isAboutValues(const Outcome& outcome) {
  if (!outcome.mismatch) return false;
  const Kind kind = outcome.mismatch->kind;
  return kind == Kind::Value || kind == Kind::Gradient || kind == Kind::Mutation;
}

// Whether Python has taken a truth or a whole number from a tensor, which other rounding would change.
bool branchesOnRounding(const Graph& trace, const std::vector<std::string>& decisions) {
  if (decisions.empty()) return false;
  const auto decided = [](const RunResult& run) {
    std::vector<std::vector<Cell>> values;
    for (const Observation& result : run.observations) {
      if (result.slot.role == Slot::Role::Output && !isFloat(result.tensor.type.dtype))
        values.push_back(result.tensor.cells);
    }
    return values;
  };
  const Graph part = forwardPartFor(trace, decisions);
  const Rerun rerun = runEager;
  const JudgeOptions options;
  ReferenceRuns runs(part, rerun, options, false);
  const auto plain = decided(runs.plain());
  return std::ranges::any_of(std::views::iota(size_t{0}, ReferenceRuns::kPerturbedRuns),
                             [&](size_t number) { return decided(runs.perturbed(number)) != plain; });
}

bool isOurOwnDoing(const Failure& failure) {
  return failure.type == "PermissionError" || failure.type == "MemoryError" ||
         failure.message.find("can't allocate memory") != std::string::npos;
}

// One result of both sides: that of the call, or of one backward pass through it.
class Comparison {
 public:
  Comparison(const WatchedCall& call, const Json& eager, const Json& compiled)
      : call_(call),
        eagerSide_(eager),
        compiledSide_(compiled),
        eager_(eager),
        compiled_(compiled),
        shaken_(eager.value("shaken", Json::array())),
        watched_(call.event.at("inputs")),
        precision_(parseDType(call.event.at("precision").get<std::string>()).value_or(DType::BF16)),
        draws_(eager.value("draws_random_numbers", false)) {
    std::erase_if(compiled_.observations, [&](const Observation& one) { return !isPromised(one.slot); });
  }

  Judgement judge(const Graph* trace) const {
    if (compiled_.failure && !eager_.failure && isOurOwnDoing(*compiled_.failure)) {
      return {{Verdict::Inconclusive,
               "the compiler ran into a limit of the sandbox or the machine: " + describe(*compiled_.failure)}};
    }
    Judgement tensors = judgeTensors(trace);
    tensors.order = eagerSide_.value("order", 1);
    if (!tensors.outcome.isBug()) tensors.rounding = roundingIn(eager_, compiled_);
    Judgement values = judgePythonValues(tensors.outcome);
    tensors.rounding = values.rounding = std::max(tensors.rounding, values.rounding);
    if (!tensors.outcome.isBug()) tensors.isUnmeasured |= values.isUnmeasured;
    return values.outcome.verdict != Verdict::Ok && gravityOf(values.outcome) > gravityOf(tensors.outcome) ? values
                                                                                                           : tensors;
  }

  bool isFiniteInEager() const {
    return std::ranges::all_of(eager_.observations, [](const Observation& one) { return one.tensor.isFinite(); });
  }

 private:
  bool isPromised(const Slot& slot) const {
    const auto placeIn = [&](const char* places) -> std::string { return call_.event.at(places).at(slot.index).at(1); };
    if (slot.role == Slot::Role::Output) return !call_.unpromised.pythonEffects || isInResult(placeIn("output_places"));
    return !call_.unpromised.writesToModule || isInArguments(placeIn("input_places"));
  }

  // For a difference that Python has found itself: in a value that is no tensor, or in a tensor that eager left alone.
  bool isPromised(const Json& difference) const {
    if (!call_.unpromised.pythonEffects) return true;
    const std::string place = difference.at("place");
    if (!difference.at("is_python_value")) return isInArguments(place) && !call_.unpromised.writes;
    const auto isObject = [&](const char* side) {
      return difference.at(side).is_string() && difference[side].get<std::string>().starts_with("a ");
    };
    return isInResult(place) && !(isObject("eager") && isObject("compiled"));
  }

  bool drawsOwnNumbers() const { return draws_ && !call_.event.at("shares_random_numbers").get<bool>(); }

  static Judgement random() {
    return {.outcome = {Verdict::Inconclusive, "the results differ, but the function draws random numbers"},
            .isRandom = true};
  }

  static Judgement unjudged(const std::string& why) {
    return {.outcome = {Verdict::Inconclusive, why}, .isUnjudged = true};
  }

  Judgement judgeTensors(const Graph* trace) const {
    if (trace != nullptr) {
      const std::vector<uint8_t> randomState = call_.event.at("random_state");
      const auto rerun = [&](const Graph& graph, Variation variation) {
        variation.randomState = randomState.empty() ? nullptr : &randomState;
        return runEager(graph, variation);
      };
      Judgement judgement = judgeOn(*trace, rerun, call_.gap.empty());
      const Outcome& outcome = judgement.outcome;
      if (outcome.verdict != Verdict::Inconclusive) return judgement;
      judgement.isRandom = drawsOwnNumbers() && !judgement.isUnjudged;
      if (!outcome.message.ends_with(kCannotRerun) && replays(*trace, inTermsOf(*trace, watched_, eager_)))
        return judgement;
    }
    return judgeOn(blackBox(watched_, call_.event.at("output_places").size()), nullptr, false);
  }

  Judgement judgeOn(const Graph& graph, const Rerun& rerun, bool isExact) const {
    RunResult want = inTermsOf(graph, watched_, eager_);
    RunResult got = inTermsOf(graph, watched_, compiled_);
    const Rerun standingStill = [&](const Graph&, Variation) { return want; };
    const JudgeOptions options{.unpromised = call_.unpromised, .isOnGpu = call_.event.at("device") != "cpu"};
    std::string doubt;
    while (true) {
      Outcome outcome = tensift::judge(graph, want, got, rerun ? rerun : standingStill, options);
      if (!doubt.empty() && outcome.verdict == Verdict::Ok) return unmeasured(unjudged(doubt));
      const bool blamesEager = outcome.mismatch && outcome.mismatch->eagerAtFault;
      if (blamesEager && isExact)
        isExact =
            !hasOtherGradient(rerun(graph, {.withUneven = want.hasUnevenGradients()}), want, outcome.mismatch->slot);
      if (blamesEager && !isExact) {
        outcome.mismatch->eagerAtFault = false;
        outcome.message.resize(outcome.message.rfind("; eager is at fault"));
      }
      if (isExact || !isAboutValues(outcome)) return inScriptsTerms(graph, std::move(outcome));
      if (drawsOwnNumbers()) return random();
      const Slot slot = outcome.mismatch->slot;
      const Tensor& tensor = want.find(slot)->tensor;
      Tensor& other = std::ranges::find(got.observations, slot, &Observation::slot)->tensor;
      const Difference difference = weighAgainstShakenRuns(graph, slot, tensor, other);
      if (difference == Difference::Gross) {
        outcome.mismatch->evidence.reset();
        outcome.message.resize(std::min(outcome.message.find(", float64 "), outcome.message.size()));
        return unmeasured(inScriptsTerms(graph, std::move(outcome)));
      }
      if (difference == Difference::Noise) doubt = kMovesAsFar;
      if (difference == Difference::Slight) doubt = kMovesFurther;
      // The other tensors may be wrong all the same.
      other.cells = tensor.cells;
    }
  }

  static Judgement unmeasured(Judgement judgement) {
    judgement.isUnmeasured = true;
    return judgement;
  }

  Difference weighAgainstShakenRuns(const Graph& graph, const Slot& slot, const Tensor& eager,
                                    const Tensor& compiled) const {
    double noise = 0;
    WholeError whole(eager, compiled, defaultTolerance(eager.type.dtype));
    for (const RunResult& run : shaken_) {
      const RunResult shaken = inTermsOf(graph, watched_, run);
      const Observation* other = shaken.find(slot);
      if (other == nullptr || other->tensor.type != eager.type) continue;
      noise = std::max(noise, distanceBetween(eager, other->tensor));
      whole.observe(eager, other->tensor, kWholeSlackWhenShaken);
    }
    const Difference difference = weighDifference(eager, compiled, noise);
    if (!(isHalf(precision_) || isHalf(eager.type.dtype)) || whole.isExplained()) return difference;
    return noise > 0 ? Difference::Gross : std::max(difference, Difference::Slight);
  }

  // The judge knows the names of the graph, and the user those of the script.
  Judgement inScriptsTerms(const Graph& graph, Outcome outcome) const {
    std::string observed;
    const auto rename = [&](const std::string& name, const Json& place, bool isTheOne) {
      for (const char* role : {"output ", "input ", ""})
        boost::replace_all(outcome.message, fmt::format("{}'{}'", role, name), place.at(0).get<std::string>());
      if (isTheOne) observed = place.at(1);
    };
    const std::optional<Slot> slot = outcome.mismatch ? std::optional(outcome.mismatch->slot) : std::nullopt;
    const bool isOutput = slot && slot->role == Slot::Role::Output;
    const Json& outputs = call_.event.at("output_places");
    for (size_t i = 0; i < std::min(outputs.size(), graph.outputs.size()); ++i)
      rename(graph.outputs[i], outputs[i], isOutput && slot->index == i);
    for (size_t i = 0; i < watched_.size(); ++i) {
      const bool isTheOne = slot && !isOutput && graph.inputs[slot->index].name == watched_[i];
      rename(watched_[i], call_.event.at("input_places").at(i), isTheOne);
    }
    if (outcome.mismatch && eagerSide_.value("order", 1) > 1)
      outcome.message = "in a double backward, " + outcome.message;
    return {std::move(outcome), observed};
  }

  Judgement judgePythonValues(const Outcome& ofTensors) const {
    Judgement judgement;
    for (const Json& difference : compiledSide_.value("differences", Json::array())) {
      if (!isPromised(difference)) continue;
      const Json& want = difference.at("eager");
      const Json& got = difference.at("compiled");
      const WeighedValue weighed = weighValue(difference, precision_);
      if (weighed.difference == Difference::Rounding) {
        judgement.rounding = std::max(judgement.rounding, weighed.share);
        continue;
      }
      if (drawsOwnNumbers()) return random();
      // A number may have come out of a tensor that has no one right value.
      if (ofTensors.verdict == Verdict::Inconclusive && want.is_number() && got.is_number()) continue;
      if (weighed.difference != Difference::Gross) {
        judgement = unmeasured(unjudged(weighed.difference == Difference::Noise ? kMovesAsFar : kMovesFurther));
        continue;
      }
      const std::string name = difference.at("name");
      const auto spell = [](const Json& value) { return value.is_string() ? value.get<std::string>() : value.dump(); };
      const bool isResult = name.starts_with("result");
      const Kind kind = call_.isBackward() ? Kind::Gradient : isResult ? Kind::Value : Kind::Mutation;
      const char* when = call_.isBackward() ? " after the backward pass" : isResult ? "" : " afterwards";
      const std::string message = fmt::format("{}{}: eager has {}, compiled {}", name, when, spell(want), spell(got));
      return {.outcome = {Verdict::Mismatch, message, {}, Mismatch{kind}},
              .observed = difference.at("code"),
              .isPythonValue = difference.at("is_python_value"),
              .isUnmeasured = weighed.isNumeric};
    }
    if (judgement.isUnmeasured) return judgement;
    for (const Json* side : {&eagerSide_, &compiledSide_}) {
      const Json hidden = side->value("hidden", Json::array());
      if (!hidden.empty()) return unjudged("not compared: " + hidden[0].get<std::string>());
    }
    return judgement;
  }

  const WatchedCall& call_;
  const Json& eagerSide_;
  const Json& compiledSide_;
  RunResult eager_;
  RunResult compiled_;
  std::vector<RunResult> shaken_;
  std::vector<std::string> watched_;
  DType precision_;
  bool draws_;
};

}  // namespace

int gravityOf(const Outcome& outcome) {
  using enum Verdict;
  constexpr std::array kHarmless{Invalid, Ok, Unsupported, Inconclusive};
  return outcome.isBug() ? 10 - outcome.rank() : std::ranges::find(kHarmless, outcome.verdict) - kHarmless.begin();
}

WatchedCall::WatchedCall(Json eagerEvent, Unpromised unpromised)
    : event(std::move(eagerEvent)), unpromised(unpromised) {
  const Json& told = event.at("trace");
  gap = told.value("refusal", told.value("gap", ""));
  if (!told.contains("nodes")) return;
  TracedGraph traced = tracedGraph(told, event.at("cotangents"));
  trace = std::move(traced.graph);
  if (!trace) gap = traced.refusal;
}

Judgement WatchedCall::judgeAgainst(const Failure& failure) const {
  return judgeAgainst(Json{{"results", Json::array({{{"failure", failure}}})}});
}

Judgement WatchedCall::judgeAgainst(const Json& compiled) const {
  const Json& wanted = event.at("results");
  const Json& given = compiled.at("results");
  Judgement gravest{{Verdict::Invalid}};
  double rounding = 0;
  bool isFinite = true;
  for (size_t i = 0; i < std::min(wanted.size(), given.size()); ++i) {
    // The script itself may never differentiate twice. If it does and that raises, its own failure tells.
    const bool isSecondOrder = i > 0 && wanted[i - 1].value("creates_graph", false);
    if (isSecondOrder && (wanted[i].contains("failure") || given[i].contains("failure"))) break;
    const Comparison comparison(*this, wanted[i], given[i]);
    Judgement judgement = comparison.judge(i == 0 && trace ? &*trace : nullptr);
    isFinite &= comparison.isFiniteInEager();
    rounding = std::max(rounding, judgement.rounding);
    if (i == 0 || gravityOf(judgement.outcome) > gravityOf(gravest.outcome)) gravest = std::move(judgement);
  }
  if (gravest.outcome.mismatch && trace && branchesOnRounding(*trace, event["trace"].at("decisions"))) {
    gravest = {.outcome = {Verdict::Inconclusive,
                           "the results differ, but the function branches on a value that rounding decides"},
               .isUnjudged = true};
  }
  gravest.rounding = rounding;
  gravest.isFiniteInEager = isFinite;
  return gravest;
}

}  // namespace tensift
