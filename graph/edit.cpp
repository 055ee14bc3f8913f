#include "graph/edit.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

namespace tensift {
namespace {

bool definesAny(const Node& node, const NameSet& names) {
  return std::ranges::any_of(node.results, [&](const std::string& name) { return names.contains(name); });
}

template <typename Visit>
void forEachUse(Graph& graph, const Visit& visit) {
  for (Node& node : graph.nodes) forEachRef(node, [&](Ref& ref) { visit(ref.name); });
  for (std::string& output : graph.outputs) visit(output);
}

template <typename Visit>
void forEachInput(Graph& graph, const Visit& visit) {
  std::ranges::for_each(graph.inputs, visit);
  for (auto& call : graph.furtherCalls) std::ranges::for_each(call, visit);
}

}  // namespace

NameSet usedNames(const Graph& graph) {
  NameSet used(graph.outputs.begin(), graph.outputs.end());
  for (const Node& node : graph.nodes) forEachRef(node, [&](const Ref& ref) { used.insert(ref.name); });
  return used;
}

NameSet ancestorsOf(const Graph& graph, NameSet names) {
  for (const Node& node : graph.nodes | std::views::reverse) {
    if (definesAny(node, names)) forEachRef(node, [&](const Ref& ref) { names.insert(ref.name); });
  }
  return names;
}

void replaceUses(Graph& graph, const std::string& from, const std::string& to) {
  forEachUse(graph, [&](std::string& name) {
    if (name == from) name = to;
  });
}

void returnUnusedResults(Graph& graph) {
  const NameSet used = usedNames(graph);
  for (const Node& node : graph.nodes) {
    if (!definesAny(node, used)) graph.outputs.insert(graph.outputs.end(), node.results.begin(), node.results.end());
  }
}

void removeUnusedInputs(Graph& graph) {
  NameSet used = usedNames(graph);
  forEachInput(graph, [&](const Input& input) {
    if (used.contains(input.name)) used.insert(input.shares);
  });
  const auto isUnused = [&](const Input& input) { return !used.contains(input.name); };
  std::erase_if(graph.inputs, isUnused);
  for (auto& call : graph.furtherCalls) std::erase_if(call, isUnused);
}

void removeDeadCode(Graph& graph) {
  NameSet roots(graph.outputs.begin(), graph.outputs.end());
  for (const Node& node : graph.nodes) {
    if (node.mutates()) roots.insert(node.results.begin(), node.results.end());
  }
  const NameSet live = ancestorsOf(graph, std::move(roots));
  std::erase_if(graph.nodes, [&](const Node& node) { return !definesAny(node, live); });
  removeUnusedInputs(graph);
}

void renumber(Graph& graph) {
  std::map<std::string, std::string> renamed{{"", ""}};
  int inputs = 0;
  int results = 0;
  for (const Input& input : graph.inputs) renamed[input.name] = fmt::format("x{}", inputs++);
  for (Node& node : graph.nodes) {
    for (std::string& name : node.results) {
      std::string& entry = renamed[name];
      name = entry = fmt::format("v{}", results++);
    }
  }
  forEachUse(graph, [&](std::string& name) { name = renamed.at(name); });
  forEachInput(graph, [&](Input& input) {
    input.name = renamed.at(input.name);
    input.shares = renamed.at(input.shares);
  });
}

}  // namespace tensift
