#include "oracle/judge/slope.h"

#include "graph/ir/memory.h"

namespace tensift {
namespace {

constexpr double kRelativeStep = 1e-6;
// How much nearer to the slope the right side has to be.
constexpr double kTimesNearer = 10;

// One call in float64, with each input in memory of its own.
Graph forwardInFloat64(Graph graph, size_t call) {
  const std::vector<Input> inputs = graph.inputsOfCall(call);
  const InputMemory memory = materialize(inputs);
  graph.inputs = inputs;
  graph.furtherCalls.clear();
  graph.backward = false;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i].isNumber) continue;
    Tensor values = readInput(inputs[i], memory.storages[memory.storageOf[i]]);
    if (info(values.type.dtype).category == Category::Float) values.type.dtype = DType::F64;
    graph.inputs[i] = {.name = inputs[i].name, .type = values.type, .values = values.cells};
  }
  return graph;
}

struct Sum {
  double value = 0;
  double largestTerm = 0;
};

Sum sumOfOutputs(const RunResult& run) {
  Sum sum{run.failure ? NAN : 0};
  for (const auto& [slot, tensor, aliases] : run.observations) {
    const bool counts = slot.role == Slot::Role::Output && info(tensor.type.dtype).category == Category::Float;
    for (size_t i = 0; counts && i < tensor.cells.size(); ++i)
      sum = {sum.value + tensor.number(i), std::max(sum.largestTerm, tensor.magnitude(i))};
  }
  return sum;
}

}  // namespace

void checkAgainstSlope(const Graph& graph, const RunResult& eager, const RunResult& compiled, const Rerun& rerun,
                       Outcome& outcome) {
  if (!outcome.mismatch) return;
  Mismatch& mismatch = *outcome.mismatch;
  if (mismatch.kind != Kind::Gradient || mismatch.eagerAtFault || mismatch.excerpt.wrong.empty()) return;
  const size_t element = mismatch.excerpt.start + mismatch.excerpt.wrong.front();
  Graph forward = forwardInFloat64(graph, mismatch.slot.call);
  Cell& cell = forward.inputs[mismatch.slot.index].values->at(element);
  const double middle = asReal(cell);
  const double step = kRelativeStep * std::max(1.0, std::abs(middle));
  const auto sumAt = [&](double value) {
    cell = realCell(value);
    // A cast to a narrow float would swallow the step.
    return sumOfOutputs(rerun(forward, {Variation::Mode::Float64}));
  };
  const Sum above = sumAt(middle + step);
  const double slope = (above.value - sumAt(middle - step).value) / (2 * step);
  // Beside a large result the step may be lost.
  const double doubt = above.largestTerm * std::numeric_limits<double>::epsilon() / step;
  const auto errorOf = [&](const RunResult& run) {
    return std::abs(run.find(mismatch.slot)->tensor.number(element) - slope);
  };
  if (kTimesNearer * (errorOf(eager) + doubt) < errorOf(compiled)) return;
  if (!(kTimesNearer * (errorOf(compiled) + doubt) < errorOf(eager))) {
    outcome = {Verdict::Inconclusive, "the gradients differ, and neither is the slope of eager's results"};
    return;
  }
  mismatch.eagerAtFault = mismatch.contradictsSlope = true;
  outcome.message += "; eager is at fault, since its gradient is not the slope of its own results";
}

}  // namespace tensift
