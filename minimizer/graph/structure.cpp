#include <map>
#include <ranges>

#include "graph/ir/edit.h"
#include "graph/ir/imitation.h"
#include "graph/ir/settings.h"
#include "minimizer/graph/passes.h"
#include "support/text.h"

namespace tensift {
namespace {

template <typename Member>
void dropItems(Reducer& reducer, Member list) {
  overChunks([&] { return (reducer.best().*list).size(); },
             [&](size_t first, size_t last) {
               return reducer.attemptEdit([&](Graph& graph) { eraseRange(graph.*list, first, last); });
             });
}

template <typename Attempt>
void overNodeChunks(Reducer& reducer, const Attempt& attemptRange) {
  overChunks([&] { return reducer.best().nodes.size(); }, attemptRange);
}

// Takes the nodes out, no longer returns their results, and gives those names back.
std::vector<std::string> removeNodes(Graph& graph, size_t first, size_t last) {
  std::vector<std::string> removed;
  for (size_t i = first; i < last; ++i) std::ranges::copy(graph.nodes[i].results, std::back_inserter(removed));
  eraseRange(graph.nodes, first, last);
  for (const std::string& name : removed) std::erase(graph.outputs, name);
  return removed;
}

bool isWritten(const Graph& graph, const std::string& name) {
  const auto writes = [&](const Node& node) { return node.mutates() && std::ranges::count(node.operands(), name) > 0; };
  return std::ranges::any_of(graph.nodes, writes);
}

// The graph with inputs in place of these nodes, laid out as their results were. A sparse result cannot be one.
std::optional<Graph> withInputsFor(const Reducer& reducer, Graph graph, size_t first, size_t last) {
  const std::vector<std::string> removed = removeNodes(graph, first, last);
  const NameSet used = usedNames(graph);
  for (const std::string& name : removed) {
    if (!used.contains(name)) continue;
    const auto value = reducer.values().find(name);
    if (value == reducer.values().end() || value->second.type.sparse) return std::nullopt;
    const Tensor& tensor = value->second;
    Input& input = graph.inputs.emplace_back(name, tensor.type, stableHash(name) % 1000);
    // Integers may be indices, which must stay in range whatever the failure is.
    if (isAbridged(tensor)) {
      imitate(input, tensor.cells);
    } else if (reducer.valuesMatter() || !isFloat(tensor.type.dtype)) {
      input.values = tensor.cells;
    }
    if (tensor.strides != contiguousStrides(tensor.type.shape)) input.strides = tensor.strides;
    // A leaf that requires a gradient cannot be written to.
    input.requiresGrad = graph.backward && isFloat(tensor.type.dtype) && !isWritten(graph, name);
  }
  return graph;
}

bool attemptBypass(Reducer& reducer, size_t first, size_t last, size_t choice) {
  Graph graph = reducer.best();
  for (size_t i = last; i-- > first;) bypassNode(graph, i, choice);
  removeDeadCode(graph);
  return reducer.attempt(std::move(graph));
}

// The start of a graph, which returns whatever it does not use itself.
Graph firstNodes(Graph graph, size_t count) {
  removeNodes(graph, count, graph.nodes.size());
  returnUnusedResults(graph);
  removeUnusedDeclarations(graph);
  return graph;
}

}  // namespace

void bypassNode(Graph& graph, size_t position, size_t choice) {
  const std::vector<std::string> operands = graph.nodes[position].operands();
  if (operands.empty()) return;
  for (const std::string& result : graph.nodes[position].results) {
    replaceUses(graph, result, operands[std::min(choice, operands.size() - 1)]);
  }
  eraseRange(graph.nodes, position, position + 1);
}

void dropSettings(Reducer& reducer) {
  dropItems(reducer, &Graph::furtherCalls);
  // A later call may fail by itself.
  const auto dropFirstCall = [](Graph& graph) {
    std::vector<std::vector<Input>> calls;
    for (size_t call = 1; call < graph.callCount(); ++call) calls.push_back(graph.inputsOfCall(call));
    graph.inputs = calls.front();
    graph.furtherCalls.assign(calls.begin() + 1, calls.end());
  };
  while (!reducer.best().furtherCalls.empty() && reducer.attemptEdit(dropFirstCall)) {
  }
  dropItems(reducer, &Graph::options);
  reducer.attemptEdit([](Graph& graph) { graph.cotangents.clear(); });
  for (const Setting& setting : allSettings()) reducer.attemptEdit([&](Graph& graph) { setting.copy({}, graph); });
}

void dropMutations(Reducer& reducer) {
  for (size_t i = 0; i < reducer.best().nodes.size(); ++i) {
    const Node& node = reducer.best().nodes[i];
    if (!node.mutates() || node.isCustom() || !node.op.ends_with('_')) continue;
    reducer.attemptEdit([&](Graph& graph) { graph.nodes[i].op.pop_back(); });
  }
}

void simplifyWrites(Reducer& reducer) {
  for (size_t i = 0; reducer.best().nodes.size() > 1 && i < reducer.best().nodes.size(); ++i) {
    const Node node = reducer.best().nodes[i];
    if (!node.mutates() || node.isCustom() || !node.op.ends_with('_')) continue;
    const std::vector<std::string> written = node.operands();
    for (size_t kept = 0; kept < std::min(node.results.size(), written.size()); ++kept) {
      const bool isTaken = reducer.attemptEdit([&](Graph& graph) {
        for (size_t other = 0; other < std::min(node.results.size(), written.size()); ++other) {
          if (other != kept) replaceUses(graph, node.results[other], written[other]);
        }
        graph.nodes[i] = {
            {node.results[kept]}, std::string(kPlainWrite), {{"", {Ref{written[kept]}}}, {"", {int64_t{1}}}}};
      });
      if (isTaken) break;
    }
  }
}

void dropOutputs(Reducer& reducer) {
  reducer.attemptEdit(removeDeadCode);
  overChunks([&] { return reducer.best().outputs.size(); },
             [&](size_t first, size_t last) {
               return reducer.attemptEdit([&](Graph& graph) {
                 eraseRange(graph.outputs, first, last);
                 removeDeadCode(graph);
               });
             });
}

void cutTail(Reducer& reducer) {
  const auto count = [&] { return reducer.best().nodes.size(); };
  for (size_t chunk = count() / 2; chunk > 0; chunk /= 2) {
    while (chunk < count() && reducer.attempt(firstNodes(reducer.best(), count() - chunk))) {
    }
  }
}

void keepOneStretch(Reducer& reducer) {
  constexpr size_t kLength = 12;
  constexpr size_t kOverlap = 3;
  const std::vector<Node>& nodes = reducer.best().nodes;
  if (nodes.size() <= kLongGraph) return;
  // The layers of a model repeat each other, and its commonest operators are the best tested.
  std::multimap<double, size_t, std::greater<>> startsByRarity;
  for (size_t start = 0; start + kOverlap < nodes.size(); start += kLength - kOverlap) {
    double rarity = 0;
    for (const Node& node : nodes | std::views::drop(start) | std::views::take(kLength))
      rarity += 1.0 / static_cast<double>(std::ranges::count(nodes, node.op, &Node::op));
    startsByRarity.emplace(rarity, start);
  }
  for (const auto& [_, start] : startsByRarity) {
    const size_t end = std::min(start + kLength, nodes.size());
    std::optional<Graph> stretch = withInputsFor(reducer, firstNodes(reducer.best(), end), 0, start);
    if (stretch && reducer.attempt(std::move(*stretch))) return;
  }
}

void turnNodesIntoInputs(Reducer& reducer) {
  overNodeChunks(reducer, [&](size_t first, size_t last) {
    std::optional<Graph> graph = withInputsFor(reducer, reducer.best(), first, last);
    if (graph) removeDeadCode(*graph);
    return graph && reducer.attempt(std::move(*graph));
  });
}

void bypassNodes(Reducer& reducer) {
  overNodeChunks(reducer, [&](size_t first, size_t last) {
    const size_t choices = last - first == 1 ? reducer.best().nodes[first].operands().size() : 1;
    for (size_t choice = 0; choice < choices; ++choice) {
      if (attemptBypass(reducer, first, last, choice)) return true;
    }
    return false;
  });
}

// Unlike the passes above, this keeps all the other nodes, for a failure that needs one of them but not its user.
void deleteNodes(Reducer& reducer) {
  for (size_t i = reducer.best().nodes.size(); i-- > 0;) {
    std::optional<Graph> graph = withInputsFor(reducer, reducer.best(), i, i + 1);
    if (!graph) continue;
    Graph returningTheRest = *graph;
    returnUnusedResults(returningTheRest);
    if (!reducer.attempt(std::move(returningTheRest))) reducer.attempt(std::move(*graph));
  }
}

}  // namespace tensift
