// Three steps on square matrices, wired in every way: what each step reads and writes, and which values are returned.
// Successive positions go through all wirings, in a scattered order. The operator of each kind of step is drawn.

#include "fuzz/generate/inputs.h"
#include "fuzz/generate/sequence.h"

namespace tensift {
namespace {

using Value = std::string;

constexpr size_t kInputs = 2;
constexpr size_t kSteps = 3;
constexpr uint64_t kPrimeStride = 1'000'003;

Value view(ProgramBuilder& builder, const Value& x, const Value& /*unused*/) {
  if (builder.random().chance(0.6)) return addStep(builder, builder.random().oneOf({"t", "t", "detach"}), x);
  return addStep(builder, "view", x, {integerList(builder.typeOf(x).shape)});
}

Value copy(ProgramBuilder& builder, const Value& x, const Value& /*unused*/) {
  if (builder.random().chance(0.5)) return addStep(builder, "clone", x);
  const bool adds = builder.random().chance(0.5);
  return addStep(builder, adds ? "add" : "mul", x, {{int64_t{adds ? 0 : 1}}});
}

Value move(ProgramBuilder& builder, const Value& x, const Value& /*unused*/) {
  const Arg dim = integerList({builder.random().below(2)});
  return builder.random().chance(0.5) ? addStep(builder, "flip", x, {dim})
                                      : addStep(builder, "roll", x, {integerList({1}), dim});
}

Value combine(ProgramBuilder& builder, const Value& x, const Value& y) {
  return addStep(builder, builder.random().oneOf({"add", "mul", "mm"}), x, {{Ref{y}}});
}

// A compiler would like to do these in place.
Value scatter(ProgramBuilder& builder, const Value& x, const Value& y) {
  const Arg zero{int64_t{0}};
  if (builder.random().chance(0.5)) {
    const Value row = addStep(builder, "select", y, {{int64_t{1}}, zero});
    return row.empty() ? "" : addStep(builder, "select_scatter", x, {{Ref{row}}, zero, {int64_t{1}}});
  }
  const int64_t side = builder.typeOf(x).shape.front();
  const Arg rows{Ref{builder.addInput(sampleIndices(builder.random(), {side}, side, 0))}};
  return builder.random().chance(0.5) ? addStep(builder, "index_put", x, {{Arg::List{rows}}, {Ref{y}}})
                                      : addStep(builder, "index_add", x, {zero, rows, {Ref{y}}});
}

Value write(ProgramBuilder& builder, const Value& x, const Value& y) {
  if (x == y) return addStep(builder, builder.random().oneOf({"add_", "mul_"}), x, {{int64_t{2}}});
  return addStep(builder, builder.random().oneOf({"add_", "copy_"}), x, {{Ref{y}}});
}

struct Step {
  Value (*make)(ProgramBuilder&, const Value&, const Value&);
  size_t first;
  size_t second;
};

// With that many values to choose from.
std::vector<Step> stepsOn(size_t values) {
  std::vector<Step> steps;
  for (size_t first = 0; first < values; ++first) {
    for (const auto make : {view, copy, move}) steps.push_back({make, first, first});
    for (size_t second = 0; second < values; ++second) {
      for (const auto make : {combine, scatter, write}) steps.push_back({make, first, second});
    }
  }
  return steps;
}

}  // namespace

std::optional<Graph> wiringsProgram(const Generation& generation) {
  // Its low digits, in a mixed radix, are the wiring.
  uint64_t number = generation.position % (1U << 30U) * kPrimeStride;
  const auto digit = [&](size_t radix) { return std::exchange(number, number / radix) % radix; };
  std::vector<Step> steps;
  for (size_t i = 0; i < kSteps; ++i) {
    const std::vector<Step> choices = stepsOn(kInputs + i);
    steps.push_back(choices[digit(choices.size())]);
  }
  // Without either, no step can get in another's way.
  if (std::ranges::none_of(steps, [](const Step& step) { return step.make == write || step.make == scatter; }))
    return std::nullopt;

  const std::vector<Shape> sizes{{3}, {4}, {9}};
  SwarmConfig swarm = sequenceSwarm(generation, sizes, {DType::F32});
  const TensorType square{swarm.dtypes.front(), Shape(2, swarm.extents.front())};
  ProgramBuilder builder(generation.random, std::move(swarm), {}, generation.onTrial,
                         generation.operators.value_or(2 * kSteps));
  std::vector<Value> values;
  while (values.size() < kInputs)
    values.push_back(builder.addInput(sampleInput(generation.random, builder.swarm(), square)));
  std::vector<Value> outputs;
  for (const Step& step : steps) {
    values.push_back(step.make(builder, values[step.first], values[step.second]));
    if (values.back().empty()) return std::nullopt;
    if (digit(2) == 1) outputs.push_back(values.back());
  }
  Graph graph = builder.finish(std::move(outputs));
  dropResultsOfWrites(graph, generation.random);
  return graph;
}

}  // namespace tensift
