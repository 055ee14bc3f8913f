#include "reports/repro/flat_calls.h"

#include <fmt/ranges.h>
#include <algorithm>
#include "emit/python_text.h"
#include "graph/ir/settings.h"

namespace tensift {
namespace {

bool survivesClone(const Input& input) {
  return !input.strides && input.offset == 0 && input.shares.empty() && !input.requiresGrad && !input.isParameter &&
         input.dynamicDims.empty();
}

}  // namespace

std::string flatCall(const Finding& bug, const std::string& function, Operands operands) {
  const Graph& graph = bug.program.graph();
  const PythonText python(graph);
  std::vector<std::string> arguments;
  arguments.reserve(graph.inputs.size());
  for (const Input& input : graph.inputs) {
    const bool isCloned = graph.mutates() && bug.outcome.stage() != kEagerStage;
    std::string suffix = isCloned ? ".clone()" : "";
    if (operands == Operands::Contiguous) suffix = ".clone(memory_format=torch.contiguous_format)";
    if (operands == Operands::Float64 && info(input.type.dtype).category == Category::Float) suffix += ".double()";
    arguments.push_back(python.variable(input.name) + (input.isNumber ? "" : suffix));
  }
  const std::string call = fmt::format("{}({})", function, fmt::join(arguments, ", "));
  const auto& mismatch = bug.outcome.mismatch;
  const std::string loss = lossOf(graph, 0, call, bug.outcome.needsUnevenCotangents());
  if (!mismatch || bug.outcome.eagerRejects) return graph.backward ? loss + ".backward()" : call;
  if (!graph.backward) return graph.outputs.size() == 1 ? call : fmt::format("{}[{}]", call, mismatch->slot.index);
  return fmt::format("torch.autograd.grad({}, {})[0]", loss, python.variable(graph.inputs[mismatch->slot.index].name));
}

bool canBeFlat(const Finding& bug) {
  const Graph& graph = bug.program.graph();
  const Outcome& outcome = bug.outcome;
  const auto isTaken = [&](std::string_view name) { return graph.defines(name); };
  if (graph.callCount() > 1 || graph.inputs.empty() || !graph.functions.empty() || hasContext(graph) ||
      (needsRunner(graph) && !graph.backward) || outcome.verdict == Verdict::Timeout ||
      std::ranges::any_of(std::array{"program", "exact", "expected", "actual", "backend", "addresses", "other", "size",
                                     "step", "weighted_sum"},
                          isTaken)) {
    return false;
  }
  if (graph.mutates() && outcome.stage() != kEagerStage && !std::ranges::all_of(graph.inputs, survivesClone))
    return false;
  if (graph.backward && (graph.outputs.size() > 1 || std::ranges::any_of(graph.inputs, &Input::isOverwritten)))
    return false;
  if (!outcome.mismatch || outcome.eagerRejects) return true;
  if (outcome.mismatch->kind == Kind::Aliasing && (graph.mutates() || outcome.mismatch->slot.index > 0)) return false;
  return outcome.mismatch->slot.role == (graph.backward ? Slot::Role::Gradient : Slot::Role::Output);
}

}  // namespace tensift
