#include <fmt/format.h>

#include <map>

#include "graph/ir/edit.h"
#include "graph/ir/function_rules.h"
#include "minimizer/graph/passes.h"

namespace tensift {
namespace {

void inlineCall(Graph& graph, size_t position, const std::string& callee) {
  const Node call = graph.nodes[position];
  Function function = *graph.findFunction(callee);
  std::map<std::string, std::string> renamed;
  const std::vector<std::string> arguments = functionArguments(call);
  for (size_t i = 0; i < arguments.size(); ++i) renamed[function.parameters[i]] = arguments[i];
  for (Node& node : function.nodes) {
    forEachRef(node, [&](Ref& ref) { ref.name = renamed.at(ref.name); });
    for (std::string& result : node.results) {
      std::string name = fmt::format("{}_{}", call.results.front(), result);
      while (graph.defines(name)) name += 'x';
      result = renamed[result] = name;
    }
  }
  eraseRange(graph.nodes, position, position + 1);
  graph.nodes.insert(graph.nodes.begin() + position, function.nodes.begin(), function.nodes.end());
  for (size_t i = 0; i < call.results.size(); ++i) replaceUses(graph, call.results[i], renamed.at(function.outputs[i]));
}

// Lets the edits of graphs work on a function's body.
template <typename Edit>
void editBody(Function& function, const Edit& edit) {
  Graph body;
  body.nodes = std::move(function.nodes);
  body.outputs = std::move(function.outputs);
  edit(body);
  removeDeadCode(body);
  function.nodes = std::move(body.nodes);
  function.outputs = std::move(body.outputs);
}

// From every function at once, since the branches of a cond share their arguments.
void dropUnusedParameter(Graph& graph, size_t parameter) {
  std::set<std::string> needing;
  for (Function& function : graph.functions) {
    editBody(function, [&](const Graph& body) {
      const bool isDroppable =
          parameter < function.parameters.size() && !usedNames(body).contains(function.parameters[parameter]);
      if (!isDroppable) needing.insert(function.name);
    });
  }
  for (Function& function : graph.functions) {
    if (!needing.contains(function.name)) eraseRange(function.parameters, parameter, parameter + 1);
  }
  for (Node& node : graph.nodes) {
    if (node.callees().empty() || needing.contains(node.callees().front())) continue;
    if (node.isCustom()) eraseRange(node.args, parameter, parameter + 1);
    if (node.op == kCond) eraseRange(*node.args.back().arg.as<Arg::List>(), parameter, parameter + 1);
  }
  removeDeadCode(graph);
}

}  // namespace

void inlineFunctions(Reducer& reducer) {
  for (size_t i = 0; i < reducer.best().nodes.size(); ++i) {
    for (const std::string& callee : reducer.best().nodes[i].callees()) {
      if (reducer.attemptEdit([&](Graph& graph) { inlineCall(graph, i, callee); })) break;
    }
  }
}

void simplifyFunctions(Reducer& reducer) {
  const auto& functions = reducer.best().functions;
  for (size_t f = 0; f < functions.size(); ++f) {
    reducer.attemptEdit([&](Graph& graph) { graph.functions[f].hasOutVariant = false; });
    for (size_t i = functions[f].nodes.size(); i-- > 0;) {
      if (i >= functions[f].nodes.size()) continue;
      reducer.attemptEdit(
          [&](Graph& graph) { editBody(graph.functions[f], [&](Graph& body) { bypassNode(body, i, 0); }); });
    }
    for (size_t parameter = functions[f].parameters.size(); parameter-- > 0 && f < functions.size();) {
      reducer.attemptEdit([&](Graph& graph) { dropUnusedParameter(graph, parameter); });
    }
  }
}

}  // namespace tensift
