#include "store/identity.h"

#include <fmt/ranges.h>

#include <ranges>

#include "graph/ir/settings.h"
#include "support/text.h"

namespace tensift {
namespace {

constexpr size_t kOperatorsSpelledOut = 8;

std::string_view classOf(DType dtype) {
  constexpr auto kByCategory = std::to_array<std::string_view>({"bool", "int", "", "complex"});
  if (isHalf(dtype)) return "half";
  if (isFloat8(dtype)) return "float8";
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
  // The kind of a mismatch tells of a gradient already.
  for (const InputFlag& flag : kInputFlags) {
    if (input.*flag.isSet && flag.isSet != &Input::requiresGrad) conditions.emplace(flag.name);
  }
}

std::string outlineOf(const Script& script) {
  if (!script.constructs.empty()) return fmt::to_string(fmt::join(script.constructs, " | "));
  return "script " + bugId(script.source) + (script.operators.empty() ? "" : " with " + script.operators.back());
}

std::string outlineOf(const Graph& graph) {
  std::vector<std::string> operators;
  std::set<std::string> conditions = conditionsOf(graph);
  for (const Node& node : allNodesOf(graph)) {
    operators.push_back(operatorOf(node));
    conditions.merge(flagsOf(node));
  }
  std::string text = fmt::to_string(fmt::join(operators | std::views::take(kOperatorsSpelledOut), ", "));
  if (operators.size() > kOperatorsSpelledOut) text += ", ... " + bugId(fmt::to_string(operators));
  if (operators.empty()) text = "no operator";
  return conditions.empty() ? text : fmt::format("{} [{}]", text, fmt::join(conditions, ", "));
}

}  // namespace

std::string operatorOf(const Node& node) {
  std::string name(node.baseName());
  if (name.ends_with('_') && !name.ends_with("__")) name.pop_back();
  return name;
}

std::set<std::string> flagsOf(const Node& node) {
  std::set<std::string> flags;
  for (size_t i = 0; i < node.args.size(); ++i) {
    const auto& [keyword, arg] = node.args[i];
    const std::string name = keyword.empty() ? fmt::format("argument {}", i + 1) : keyword;
    if (const auto* word = arg.as<std::string>()) flags.insert(abbreviate(printable(*word), 24));
    if (arg.is<bool>() && *arg.as<bool>()) flags.insert(name);
    // Minimizing drops a last `false` that is the default anyway, but any other may only fill a place.
    if (arg.is<bool>() && !*arg.as<bool>() && i + 1 == node.args.size()) flags.insert("not " + name);
  }
  return flags;
}

std::vector<Node> allNodesOf(const Graph& graph) {
  std::vector<Node> nodes = graph.nodes;
  for (const Function& function : graph.functions) std::ranges::copy(function.nodes, std::back_inserter(nodes));
  return nodes;
}

std::set<std::string> conditionsOf(const Graph& graph) {
  std::set<std::string> conditions;
  for (size_t call = 0; call < graph.callCount(); ++call) {
    for (const Input& input : call == 0 ? graph.inputs : graph.furtherCalls[call - 1]) addConditions(input, conditions);
  }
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

std::string indexOf(const Outcome& outcome) {
  Outcome plain{outcome.verdict, "", outcome.failure, outcome.mismatch};
  plain.blame = outcome.blame;
  if (plain.mismatch && plain.mismatch->kind == Kind::Gradient) plain.mismatch->kind = Kind::Value;
  if (damagesHeap(plain)) plain.failure = {.type = "SIGSEGV", .message = "", .stage = std::string(kCompiledStage)};
  return symptomOf(plain);
}

std::string signatureOf(const Finding& finding) {
  const auto& [target, outcome, program] = std::tie(finding.target, finding.outcome, finding.program);
  std::string head =
      fmt::format("{} {}", outcome.stage() == kEagerStage ? target.name : target.compiler(), symptomOf(outcome));
  if (namesItsCause(outcome)) return head;
  return head + " at " + (program.script() != nullptr ? outlineOf(*program.script()) : outlineOf(program.graph()));
}

}  // namespace tensift
