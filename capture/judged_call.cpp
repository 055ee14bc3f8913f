#include "capture/judged_call.h"

#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>

#include "capture/python_values.h"
#include "graph/inert.h"
#include "graph/lexer.h"
#include "graph/text.h"
#include "oracle/compare_values.h"
#include "oracle/eager.h"
#include "oracle/judge.h"
#include "outcome/json.h"

namespace tensift {
namespace {

// How many times the largest movement in shaken runs the compiler may be off.
constexpr double kSlack = 4;

// Its gradients are those of the sum of each output times what the script's own backward pass sent into it.
void addCotangents(Graph& graph, const Json& cotangents) {
  std::vector<std::string> products;
  for (const Json& entry : cotangents) {
    const std::string output = graph.outputs.at(products.size());
    const Tensor cotangent = entry;
    const std::string name = fmt::format("g{}", products.size());
    graph.inputs.push_back({.name = name, .type = cotangent.type, .values = cotangent.cells});
    products.push_back(name + "_product");
    graph.nodes.push_back({{products.back()}, "mul", {{"", {Ref{output}}}, {"", {Ref{name}}}}});
  }
  graph.outputs = products;
  graph.backward = true;
}

Graph traceIn(const Json& event) {
  const Json& trace = event.at("trace");
  Graph graph = parseStoredGraph(trace.at("text").get<std::string>());
  // A bug that needs one of these stays a script.
  std::erase_if(graph.options, [](const NamedArg& option) { return !harmIn(option).empty(); });
  for (const Node& node : graph.nodes) {
    if (const std::string harm = harmIn(node); !harm.empty()) throw GraphError(node.position, harm);
  }
  for (Input& input : graph.inputs) {
    if (input.shares.empty()) input.values = trace.at("values").at(input.name).get<Tensor>().cells;
  }
  if (!event.at("cotangents").empty()) addCotangents(graph, event["cotangents"]);
  return graph;
}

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

double largestOf(const Tensor& tensor) {
  double largest = 0;
  for (size_t i = 0; i < tensor.cells.size(); ++i) {
    if (std::isfinite(tensor.number(i))) largest = std::max(largest, std::abs(tensor.number(i)));
  }
  return largest;
}

// Infinite where NaN or an infinity is on one side only.
double distanceBetween(const Tensor& eager, const Tensor& compiled) {
  double furthest = 0;
  for (size_t i = 0; i < eager.cells.size(); ++i) {
    if (isSameNumber(eager.number(i), compiled.number(i))) continue;
    if (!std::isfinite(eager.number(i)) || !std::isfinite(compiled.number(i))) return INFINITY;
    furthest = std::max(furthest, std::abs(eager.number(i) - compiled.number(i)));
  }
  return furthest;
}

double roundingIn(const RunResult& eager, const RunResult& compiled) {
  double share = 0;
  for (const Observation& got : compiled.observations) {
    const Observation* want = eager.find(got.slot);
    if (want == nullptr || want->tensor.type != got.tensor.type || want->tensor.cells == got.tensor.cells) continue;
    share = std::max(share, std::min(1.0, distanceBetween(want->tensor, got.tensor) / largestOf(want->tensor)));
  }
  return share;
}

bool isAboutValues(const Outcome& outcome) {
  if (!outcome.mismatch) return false;
  const Kind kind = outcome.mismatch->kind;
  return kind == Kind::Value || kind == Kind::Gradient || kind == Kind::Mutation;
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
        draws_(eager.value("draws_random_numbers", false)) {}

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
    return values.outcome.verdict != Verdict::Ok && gravityOf(values.outcome) > gravityOf(tensors.outcome) ? values
                                                                                                           : tensors;
  }

 private:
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
    std::string doubt;
    while (true) {
      Outcome outcome = tensift::judge(graph, want, got, rerun ? rerun : [&](const Graph&, Variation) { return want; });
      if (!doubt.empty() && outcome.verdict == Verdict::Ok) return unmeasured(unjudged(doubt));
      if (outcome.mismatch && outcome.mismatch->eagerAtFault && !isExact) {
        outcome.mismatch->eagerAtFault = false;
        outcome.message.resize(outcome.message.rfind("; eager is at fault"));
      }
      if (isExact || !isAboutValues(outcome)) return inScriptsTerms(graph, std::move(outcome));
      if (drawsOwnNumbers()) return random();
      const Slot slot = outcome.mismatch->slot;
      const Tensor& tensor = want.find(slot)->tensor;
      Tensor& other = std::ranges::find(got.observations, slot, &Observation::slot)->tensor;
      // Beside what shaken runs have shown, it goes by the digits of the largest element that the difference reaches.
      const double epsilon = std::max(lastPlace(tensor.type.dtype, 1), lastPlace(DType::F32, 1));
      const double distance = distanceBetween(tensor, other);
      const bool isGross = !isFloat(tensor.type.dtype) || isWrongInLeadingDigits(tensor, other) ||
                           distance > std::sqrt(epsilon) * std::max(largestOf(tensor), 1.0);
      const double noise = noiseAt(graph, slot, tensor);
      const bool isExplained = noise > 0 && distance <= kSlack * noise;
      if (isGross && !isExplained) {
        outcome.mismatch->evidence.reset();
        outcome.message.resize(std::min(outcome.message.find(", float64 "), outcome.message.size()));
        return unmeasured(inScriptsTerms(graph, std::move(outcome)));
      }
      if (isGross) doubt = "the results differ, but eager's own moves as far between runs that round differently";
      if (!isExplained && distance > std::pow(epsilon, 0.75) * largestOf(tensor))
        doubt = "the results differ a little, but further than eager's own does between runs that round differently";
      // The other tensors may be wrong all the same.
      other.cells = tensor.cells;
    }
  }

  static Judgement unmeasured(Judgement judgement) {
    judgement.isUnmeasured = true;
    return judgement;
  }

  double noiseAt(const Graph& graph, const Slot& slot, const Tensor& eager) const {
    double noise = 0;
    for (const RunResult& run : shaken_) {
      const RunResult shaken = inTermsOf(graph, watched_, run);
      const Observation* other = shaken.find(slot);
      if (other != nullptr && other->tensor.type == eager.type)
        noise = std::max(noise, distanceBetween(eager, other->tensor));
    }
    return noise;
  }

  // Small numbers may be all noise, but not at ten times the absolute tolerance of assert_close.
  static bool isWrongInLeadingDigits(const Tensor& eager, const Tensor& compiled) {
    const double distance = distanceBetween(eager, compiled);
    return lastPlace(eager.type.dtype, 1) <= lastPlace(DType::F32, 1) && distance > 1e-2 * largestOf(eager) &&
           distance > 1e-4;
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
      const Json& want = difference.at("eager");
      const Json& got = difference.at("compiled");
      if (const std::optional<double> share = roundingBetween(want, got, precision_)) {
        judgement.rounding = std::max(judgement.rounding, *share);
        continue;
      }
      if (drawsOwnNumbers()) return random();
      // A number may have come out of a tensor that has no one right value.
      if (ofTensors.verdict == Verdict::Inconclusive && want.is_number() && got.is_number()) continue;
      const std::string name = difference.at("name");
      const auto spell = [](const Json& value) { return value.is_string() ? value.get<std::string>() : value.dump(); };
      const bool isResult = name.starts_with("result");
      const Kind kind = call_.isBackward() ? Kind::Gradient : isResult ? Kind::Value : Kind::Mutation;
      const char* when = call_.isBackward() ? " after the backward pass" : isResult ? "" : " afterwards";
      return {{Verdict::Mismatch,
               fmt::format("{}{}: eager has {}, compiled {}", name, when, spell(want), spell(got)),
               {},
               Mismatch{kind}},
              difference.at("code"),
              difference.at("is_python_value")};
    }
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

WatchedCall::WatchedCall(Json eagerEvent) : event(std::move(eagerEvent)) {
  const Json& told = event.at("trace");
  gap = told.value("refusal", told.value("gap", ""));
  try {
    if (told.contains("text")) trace = traceIn(event);
  } catch (const GraphError& error) {
    gap = "its operators make no graph: " + error.cause;
  }
}

Judgement WatchedCall::judgeAgainst(const Failure& failure) const {
  return judgeAgainst(Json{{"results", Json::array({{{"failure", failure}}})}});
}

Judgement WatchedCall::judgeAgainst(const Json& compiled) const {
  const Json& wanted = event.at("results");
  const Json& given = compiled.at("results");
  Judgement gravest{{Verdict::Invalid}};
  double rounding = 0;
  for (size_t i = 0; i < std::min(wanted.size(), given.size()); ++i) {
    // The script itself may never differentiate twice. If it does and that raises, its own failure tells.
    const bool isSecondOrder = i > 0 && wanted[i - 1].value("creates_graph", false);
    if (isSecondOrder && (wanted[i].contains("failure") || given[i].contains("failure"))) break;
    Judgement judgement = Comparison(*this, wanted[i], given[i]).judge(i == 0 && trace ? &*trace : nullptr);
    rounding = std::max(rounding, judgement.rounding);
    if (i == 0 || gravityOf(judgement.outcome) > gravityOf(gravest.outcome)) gravest = std::move(judgement);
  }
  gravest.rounding = rounding;
  return gravest;
}

}  // namespace tensift
