#include "graph/ir/function_rules.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "support/text.h"

namespace tensift {
namespace {

bool isTensorName(const Arg& arg) { return arg.is<Ref>(); }

bool hasFormOfCall(const Node& node) {
  if (std::ranges::any_of(node.args, [](const NamedArg& named) { return !named.keyword.empty(); })) return false;
  if (node.isCustom()) return std::ranges::all_of(node.args, isTensorName, &NamedArg::arg);
  return node.args.size() == 4 && node.args[0].arg.is<Ref>() && node.args[1].arg.is<Symbol>() &&
         node.args[2].arg.is<Symbol>() && node.args[3].arg.is<Arg::List>() &&
         std::ranges::all_of(*node.args[3].arg.as<Arg::List>(), isTensorName);
}

bool passesFunction(const Node& node, const Graph& graph) {
  bool passes = false;
  for (const NamedArg& named : node.args) {
    forEachLeaf(named.arg, [&](const Arg& leaf) {
      passes |= leaf.is<Symbol>() && graph.findFunction(leaf.as<Symbol>()->name) != nullptr;
    });
  }
  return passes;
}

}  // namespace

std::vector<std::string> functionArguments(const Node& node) {
  std::vector<std::string> names = node.operands();
  if (node.op == kCond) names.erase(names.begin());
  return names;
}

std::string findFunctionFault(const Function& function) {
  if (function.parameters.empty()) return "it needs a parameter";
  if (function.name.ends_with("__")) return "its name cannot end in two underscores";
  if (std::ranges::any_of(function.nodes, [](const Node& node) { return !node.callees().empty(); })) {
    return "one function cannot call another";
  }
  const auto written = function.parameters | std::views::take(function.outputs.size());
  if (function.mutates() && !std::ranges::equal(function.outputs, written)) {
    return fmt::format("its name says that it writes to '{}', so it returns that, and any next ones that it writes to",
                       function.parameters.front());
  }
  if (function.hasOutVariant && (function.mutates() || function.outputs.size() != 1)) {
    return "an out variant needs one result, and no mutation";
  }
  return "";
}

std::string findCallFault(const Node& node, const Graph& graph) {
  if (!node.isCustom() && node.op != kCond) return passesFunction(node, graph) ? "only cond takes a function" : "";
  if (!hasFormOfCall(node)) {
    return node.isCustom() ? "a custom operator takes tensors, by position"
                           : "cond is written cond(predicate, function, function, [tensors])";
  }
  for (const std::string& name : node.callees()) {
    const Function* function = graph.findFunction(name);
    if (function == nullptr) {
      std::vector<std::string> known;
      known.reserve(graph.functions.size());
      for (const Function& other : graph.functions) known.push_back(other.name);
      return fmt::format("no function '{}' is defined above{}", name, suggestion(name, known));
    }
    if (function->mutates() && !node.isCustom())
      return fmt::format("a branch of cond cannot mutate, as '{}' does", name);
    if (function->parameters.size() != functionArguments(node).size() ||
        function->outputs.size() != node.results.size()) {
      return fmt::format("'{}' takes {} and returns {}", name, countOf(function->parameters.size(), "tensor"),
                         function->outputs.size());
    }
  }
  return "";
}

}  // namespace tensift
