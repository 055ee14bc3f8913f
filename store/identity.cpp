#include "store/identity.h"

#include <fmt/ranges.h>

#include <ranges>

#include "graph/ir/settings.h"
#include "support/text.h"

namespace tensift {
namespace {

constexpr size_t kOperatorsSpelledOut = 8;

template <typename Visit>
void forEachNode(const Graph& graph, const Visit& visit) {
  std::ranges::for_each(graph.nodes, visit);
  for (const Function& function : graph.functions) std::ranges::for_each(function.nodes, visit);
}

std::string_view classOf(DType dtype) {
  constexpr auto kByCategory = std::to_array<std::string_view>({"bool", "int", "", "complex"});
  if (isHalf(dtype)) return "half";
  if (info(dtype).category == Category::Float && info(dtype).bits == 8) return "float8";
  return kByCategory[static_cast<size_t>(info(dtype).category)];
}

bool holdsNonfinite(const Input& input) {
  const auto isNonfinite = [](Cell cell) { return !std::isfinite(asReal(cell)); };
  return isFloat(input.type.dtype) && std::ranges::any_of(input.values ? *input.values : input.specials, isNonfinite);
}

void addConditions(const Input& input, std::set<std::string>& conditions) {
  if (input.isNumber) return;
  conditions.emplace(classOf(input.type.dtype));
  if (elementCount(input.type.shape) == 0) conditions.emplace("empty");
  if (holdsNonfinite(input)) conditions.emplace("nonfinite");
  if (input.strides || input.offset != 0) conditions.emplace("strided");
  if (!input.shares.empty()) conditions.emplace("overlapping");
  if (!input.dynamicDims.empty()) conditions.emplace("dynamic");
}

std::string programOf(const Bug& bug) {
  if (bug.script && !bug.script->constructs.empty()) return fmt::to_string(fmt::join(bug.script->constructs, " | "));
  // Bugs in Python itself share their few operators, so only the same text is the same bug.
  if (bug.script) {
    return "script " + bugId(bug.script->source) +
           (bug.scriptOperators.empty() ? "" : " with " + bug.scriptOperators.back());
  }
  const std::vector<std::string> operators = operatorsOf(bug.graph);
  std::string text = fmt::to_string(fmt::join(operators | std::views::take(kOperatorsSpelledOut), ", "));
  if (operators.size() > kOperatorsSpelledOut) text += ", ... " + bugId(fmt::to_string(operators));
  if (operators.empty()) text = "no operator";
  const std::set<std::string> conditions = conditionsOf(bug.graph);
  return conditions.empty() ? text : fmt::format("{} [{}]", text, fmt::join(conditions, ", "));
}

}  // namespace

std::vector<std::string> operatorsOf(const Graph& graph) {
  std::vector<std::string> names;
  forEachNode(graph, [&](const Node& node) {
    std::string& name = names.emplace_back(node.baseName());
    if (name.ends_with('_') && !name.ends_with("__")) name.pop_back();
  });
  return names;
}

std::set<std::string> conditionsOf(const Graph& graph) {
  std::set<std::string> conditions;
  for (size_t call = 0; call < graph.callCount(); ++call) {
    for (const Input& input : call == 0 ? graph.inputs : graph.furtherCalls[call - 1]) addConditions(input, conditions);
  }
  forEachNode(graph, [&](const Node& node) {
    for (const NamedArg& named : node.args) {
      if (const auto* word = named.arg.as<std::string>()) conditions.insert(abbreviate(printable(*word), 24));
    }
  });
  for (const NamedArg& option : graph.options) conditions.insert(option.keyword);
  for (const Setting& setting : allSettings()) {
    if (setting.tellsBugsApart && setting.isSet(graph)) conditions.emplace(setting.name);
  }
  conditions.erase("");
  return conditions;
}

std::string symptomOf(const Outcome& outcome) {
  if (!outcome.mismatch || outcome.mismatch->kind != Kind::Mutation) return failureKey(outcome);
  // The wrong value of an operator is a wrong mutation in its in-place form.
  Outcome plain = outcome;
  plain.mismatch->kind = Kind::Value;
  return failureKey(plain);
}

std::string identityOf(const Bug& bug) {
  const std::string compiler = bug.outcome.stage() == kEagerStage ? bug.target.name : bug.target.compiler();
  return fmt::format("{} {}{}", compiler, symptomOf(bug.outcome),
                     needsCulprit(bug.outcome) ? " at " + programOf(bug) : "");
}

}  // namespace tensift
