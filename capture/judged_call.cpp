#include "capture/judged_call.h"

#include <fmt/format.h>

#include "graph/text.h"
#include "oracle/eager.h"
#include "oracle/judge.h"
#include "outcome/json.h"

namespace tensift {
namespace {

// A Python float may have been a float32 in a tensor before.
constexpr double kPlainFloatTolerance = 1e-3;

// Its gradients are those of the sum of each output times what the script's own backward pass sent into it.
void addCotangents(Graph& graph, const Json& cotangents) {
  std::vector<std::string> products;
  for (const Json& entry : cotangents) {
    const std::string output = graph.outputs.at(entry.at(0));
    const Tensor cotangent = entry.at(1);
    const std::string name = fmt::format("g{}", products.size());
    graph.inputs.push_back({.name = name, .type = cotangent.type, .values = cotangent.cells});
    products.push_back(name + "_product");
    graph.nodes.push_back({{products.back()}, "mul", {{"", {Ref{output}}}, {"", {Ref{name}}}}});
  }
  graph.outputs = products;
  graph.backward = true;
}

std::optional<Graph> traceIn(const Json& event) {
  const Json& trace = event.at("trace");
  if (trace.is_null()) return std::nullopt;
  try {
    Graph graph = parseGraph(trace.at("text").get<std::string>());
    for (Input& input : graph.inputs) {
      if (input.shares.empty()) input.values = trace.at("values").at(input.name).get<Tensor>().cells;
    }
    if (!event.at("cotangents").empty()) addCotangents(graph, event["cotangents"]);
    return graph;
  } catch (const std::exception&) {
    return std::nullopt;
  }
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

size_t outputCount(const RunResult& result) {
  return std::ranges::count(result.observations, Slot::Role::Output, [](const Observation& o) { return o.slot.role; });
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

// Whether the difference reaches the upper half of the digits of the largest element, or is one of NaN or infinity.
bool isGross(const Tensor& eager, const Tensor& compiled) {
  double largest = 0;
  double furthest = 0;
  for (size_t i = 0; i < eager.cells.size(); ++i) {
    if (isSameNumber(eager.number(i), compiled.number(i))) continue;
    if (!std::isfinite(eager.number(i)) || !std::isfinite(compiled.number(i))) return true;
    furthest = std::max(furthest, std::abs(eager.number(i) - compiled.number(i)));
  }
  for (size_t i = 0; i < eager.cells.size(); ++i) {
    if (std::isfinite(eager.number(i))) largest = std::max(largest, std::abs(eager.number(i)));
  }
  const double epsilon = std::max(lastPlace(eager.type.dtype, 1), lastPlace(DType::F32, 1));
  return furthest > std::sqrt(epsilon) * std::max(largest, 1.0);
}

bool isAboutValues(const Outcome& outcome) {
  if (!outcome.mismatch) return false;
  const Kind kind = outcome.mismatch->kind;
  return kind == Kind::Value || kind == Kind::Gradient || kind == Kind::Mutation;
}

std::string firstPlainDifference(const Json& eager, const Json& compiled) {
  Json both = eager;
  both.update(compiled);
  for (const auto& item : both.items()) {
    const Json want = eager.value(item.key(), Json("nothing"));
    const Json got = compiled.value(item.key(), Json("nothing"));
    if (want == got) continue;
    if (want.is_number() && got.is_number() &&
        std::abs(want.get<double>() - got.get<double>()) <=
            kPlainFloatTolerance * std::max(1.0, std::abs(want.get<double>()))) {
      continue;
    }
    const auto spell = [](const Json& value) { return value.is_string() ? value.get<std::string>() : value.dump(); };
    return fmt::format("{}: eager has {}, compiled {}", item.key(), spell(want), spell(got));
  }
  return "";
}

bool isOurOwnDoing(const Failure& failure) {
  return failure.type == "PermissionError" || failure.type == "MemoryError" ||
         failure.message.find("can't allocate memory") != std::string::npos;
}

// Says what "agree" rests on, since the script's own check may have said otherwise.
Outcome withCaveat(Outcome outcome, const RunResult& eager, const RunResult& compiled, bool hidesResults) {
  if (outcome.verdict != Verdict::Ok) return outcome;
  if (hidesResults) return {Verdict::Inconclusive, "the function returns a kind of tensor that tensift cannot compare"};
  const auto differs = [&](const Observation& got) {
    const Observation* want = eager.find(got.slot);
    return want != nullptr && want->tensor.cells != got.tensor.cells;
  };
  if (std::ranges::any_of(compiled.observations, differs)) {
    outcome.message +=
        " but for rounding: within the default tolerances, or no further apart than eager is from itself in float64 or "
        "with other last bits";
  }
  return outcome;
}

}  // namespace

WatchedCall::WatchedCall(Json eagerEvent) : event(std::move(eagerEvent)), trace(traceIn(event)) {}

Outcome WatchedCall::judgeAgainst(const Failure& failure) const { return judgeAgainst(Json{{"failure", failure}}); }

Outcome WatchedCall::judgeAgainst(const Json& compiledSide) const {
  const Json& eagerSide = event.at("result");
  const std::vector<std::string> watched = event.at("inputs");
  const RunResult eager = eagerSide;
  const RunResult compiled = compiledSide;
  if (compiled.failure && !eager.failure && isOurOwnDoing(*compiled.failure)) {
    return {Verdict::Inconclusive,
            "the compiler ran into a limit of the sandbox or the machine: " + describe(*compiled.failure)};
  }
  const bool drawsRandomNumbers = eagerSide.value("draws_random_numbers", false);
  Outcome random{Verdict::Inconclusive, "the results differ, but the function draws random numbers"};

  const auto judgeOn = [&](const Graph& graph, const Rerun& rerun, bool isExact) {
    RunResult want = inTermsOf(graph, watched, eager);
    const RunResult got = inTermsOf(graph, watched, compiled);
    Outcome outcome = judge(graph, want, got, rerun ? rerun : [&](const Graph&, Variation) { return want; });
    if (isExact || !isAboutValues(outcome)) return outcome;
    if (drawsRandomNumbers) return random;
    const Tensor& tensor = want.find(outcome.mismatch->slot)->tensor;
    if (isFloat(tensor.type.dtype) && !isGross(tensor, got.find(outcome.mismatch->slot)->tensor)) {
      return Outcome{Verdict::Inconclusive,
                     "the results differ a little, behind code whose rounding cannot be measured"};
    }
    outcome.mismatch->evidence.reset();
    outcome.message.resize(std::min(outcome.message.find(", float64 "), outcome.message.size()));
    return outcome;
  };

  Outcome outcome;
  const bool fitsTrace = trace && outputCount(eager) <= trace->outputs.size();
  if (fitsTrace) outcome = judgeOn(*trace, runEager, !event["trace"].at("approximate"));
  if (!fitsTrace || (outcome.verdict == Verdict::Inconclusive && !replays(*trace, inTermsOf(*trace, watched, eager)))) {
    outcome = judgeOn(blackBox(watched, outputCount(eager)), nullptr, false);
  }
  if (outcome.isBug() || outcome.verdict == Verdict::Inconclusive) return outcome;
  const bool hasPlainValues = eagerSide.contains("plain") && compiledSide.contains("plain");
  const std::string difference = hasPlainValues ? firstPlainDifference(eagerSide["plain"], compiledSide["plain"]) : "";
  if (difference.empty()) return withCaveat(outcome, eager, compiled, eagerSide.value("hidden", false));
  if (drawsRandomNumbers) return random;
  return {Verdict::Mismatch, difference, {}, Mismatch{difference.starts_with("result") ? Kind::Value : Kind::Mutation}};
}

}  // namespace tensift
