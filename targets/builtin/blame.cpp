#include "targets/builtin/blame.h"

#include <ranges>

#include "compiler/rules/rules.h"
#include "graph/ir/edit.h"
#include "graph/ops/catalogue.h"

namespace tensift {

using compiler::Backend;

bool isWrongCode(const Outcome& outcome) {
  return outcome.isBug() && (outcome.failure ? outcome.failure->stage == "interpret" : outcome.stage() != kEagerStage);
}

Blame blame(const WrongCall& wrong, compiler::Settings settings, Judge& judge, WorkerStatus& status) {
  settings.onDump = nullptr;
  std::vector<compiler::Rewrite> history;
  const auto goesWrong = [&](size_t fuel, Backend backend) {
    settings.fuel = fuel;
    CompiledCalls runner(wrong.graph, wrong.eager, settings, status);
    // The interpreter goes first, since it survives an access out of bounds.
    RunResult result = runner.run(wrong.call, Backend::Interpreter);
    if (!result.failure && backend != Backend::Interpreter) result = runner.run(wrong.call, backend);
    if (fuel == SIZE_MAX && runner.compilation() != nullptr) history = runner.compilation()->history();
    return isWrongCode(judge(result));
  };

  const Backend backend = std::min(wrong.backend, Backend::Native);
  if (!goesWrong(SIZE_MAX, backend)) {
    if (wrong.backend == Backend::OptimizedNative) return {"llvm"};
    const auto before = wrong.graph.inputsOfCall(wrong.call == 0 ? 0 : wrong.call - 1);
    return {"guards", std::string(compiler::brokenAssumption(before, wrong.graph.inputsOfCall(wrong.call)))};
  }
  const auto amounts = std::views::iota(size_t{0}, history.size());
  const size_t fuel =
      std::ranges::partition_point(amounts, [&](size_t each) { return !goesWrong(each, backend); }) - amounts.begin();
  if (fuel > 0) return {std::string(history[fuel - 1].pass), std::string(history[fuel - 1].name)};
  // What remains is what no program can do without.
  if (backend == Backend::Native && !goesWrong(0, Backend::Interpreter)) return {"jit"};
  return {wrong.graph.mutates() ? "functionalize" : "lower"};
}

std::vector<Graph> programsOfRuleAlone(const Graph& graph, const Outcome& outcome) {
  std::vector<Graph> programs;
  if (!outcome.blame || outcome.blame->pass != "decompose" || !outcome.mismatch ||
      outcome.mismatch->kind != Kind::Value || graph.mutates() || !graph.functions.empty())
    return programs;
  for (size_t position = 0; position < graph.nodes.size(); ++position) {
    const Node& node = graph.nodes[position];
    const compiler::Rule* rule = compiler::findRule(node.baseName());
    if (rule == nullptr || rule->name() != outcome.blame->rewrite) continue;
    // Any other has one right result down to the sign of a zero, which only a later operator can show.
    if ((traitsOf(node) & kComposite) == 0 || position + 1 == graph.nodes.size()) return {};
    programs.push_back(forwardPartFor(graph, node.results));
  }
  return programs;
}

}  // namespace tensift
