#include "reports/flat_repro.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "graph/python_text.h"

namespace tensift {
namespace {

bool survivesClone(const Input& input) {
  return !input.strides && input.offset == 0 && input.shares.empty() && !input.requiresGrad &&
         input.dynamicDims.empty();
}

std::string callOf(const Bug& bug, const std::string& function) {
  const Graph& graph = bug.graph;
  const PythonText python(graph);
  std::vector<std::string> arguments;
  arguments.reserve(graph.inputs.size());
  for (const Input& input : graph.inputs) {
    arguments.push_back(python.variable(input.name) + (graph.mutates() && !input.isNumber ? ".clone()" : ""));
  }
  const std::string call = fmt::format("{}({})", function, fmt::join(arguments, ", "));
  const auto& mismatch = bug.outcome.mismatch;
  const std::string loss = lossOf(graph, 0, call, bug.outcome.needsUnevenCotangents());
  if (!mismatch || bug.outcome.eagerRejects) return graph.backward ? loss + ".backward()" : call;
  if (!graph.backward) return graph.outputs.size() == 1 ? call : fmt::format("{}[{}]", call, mismatch->slot.index);
  return fmt::format("torch.autograd.grad({}, {})[0]", loss, python.variable(graph.inputs[mismatch->slot.index].name));
}

std::string assertionOf(const Bug& bug) {
  const Mismatch& mismatch = *bug.outcome.mismatch;
  const auto equal = [](std::string_view property) {
    return fmt::format("assert actual{0} == expected{0}, f\"eager {{expected{0}}}, compiled {{actual{0}}}\"\n",
                       property);
  };
  switch (mismatch.kind) {
    case Kind::DType: return equal(".dtype");
    case Kind::Shape: return equal(".shape");
    case Kind::Strides:
      return "strides = [[step for size, step in zip(x.shape, x.stride()) if size > 1] for x in (expected, actual)]\n"
             "assert strides[0] == strides[1], f\"eager {strides[0]}, compiled {strides[1]}\"\n";
    case Kind::Aliasing:
      return fmt::format(
          "storages = [x.untyped_storage().data_ptr() for x in (expected, actual, {})]\n"
          "assert (storages[0] in storages[2:]) == (storages[1] in storages[2:]), \"only one result is a view of an "
          "input\"\n",
          PythonText(bug.graph).inputVariables());
    default:
      return fmt::format("torch.testing.assert_close(actual, expected, rtol={:g}, atol={:.3g}, equal_nan=True)\n",
                         mismatch.rtol, mismatch.atol);
  }
}

}  // namespace

bool canBeFlat(const Bug& bug) {
  const Graph& graph = bug.graph;
  const Outcome& outcome = bug.outcome;
  const auto isTaken = [&](std::string_view name) { return graph.defines(name); };
  if (graph.callCount() > 1 || graph.inputs.empty() || !graph.functions.empty() || graph.autocast ||
      graph.gradMode != GradMode::Enabled || outcome.verdict == Verdict::Timeout || outcome.stage() == kEagerStage ||
      std::ranges::any_of(std::array{"program", "expected", "actual", "backend", "strides", "storages", "weighted_sum"},
                          isTaken)) {
    return false;
  }
  if (graph.mutates() && !std::ranges::all_of(graph.inputs, survivesClone)) return false;
  if (graph.backward && graph.outputs.size() > 1) return false;
  if (!outcome.mismatch || outcome.eagerRejects) return true;
  if (outcome.mismatch->kind == Kind::Aliasing &&
      (graph.mutates() || std::ranges::any_of(graph.inputs, &Input::isNumber)))
    return false;
  return outcome.mismatch->slot.role == (graph.backward ? Slot::Role::Gradient : Slot::Role::Output);
}

std::string flatCheck(const Bug& bug) {
  const std::string compiled = callOf(bug, compileExpression(bug.graph, bug.target.settings));
  if (bug.outcome.eagerRejects) {
    return fmt::format(
        "try:\n    {}\nexcept Exception as error:\n    print(\"raises, as eager does:\", error)\nelse:\n"
        "    raise AssertionError(\"the compiled program returns, where eager raises an error\")\n",
        compiled);
  }
  const bool compares = bug.outcome.mismatch.has_value();
  std::string eager =
      fmt::format(fmt::runtime(compares ? "expected = {}\n" : "{}  # fine in eager mode\n"), callOf(bug, "program"));
  if (bug.repro.allowsRejection) {
    eager = fmt::format(
        "try:\n    {}except Exception as error:\n    print(\"this release rejects it in eager mode too:\", error)\n    "
        "raise SystemExit\n",
        eager);
  }
  return eager + (compares ? fmt::format("actual = {}\n{}", compiled, assertionOf(bug)) : compiled + "\n");
}

}  // namespace tensift
