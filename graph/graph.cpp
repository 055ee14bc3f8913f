#include "graph/graph.h"

#include <algorithm>

namespace tensift {

Arg integerList(const Shape& values) {
  Arg::List list;
  for (const int64_t value : values) list.push_back({value});
  return {std::move(list)};
}

bool Node::mutates() const {
  const std::string_view name = baseName();
  return (name.ends_with('_') && !name.ends_with("__")) ||
         std::ranges::any_of(args, [](const NamedArg& named) { return named.keyword == "out"; });
}

std::vector<std::string> Node::operands() const {
  std::vector<std::string> names;
  forEachRef(*this, [&](const Ref& ref) { names.push_back(ref.name); });
  return names;
}

std::vector<Input> Graph::inputsOfCall(size_t call) const {
  std::vector<Input> result = inputs;
  if (call == 0) return result;
  for (const Input& changed : furtherCalls[call - 1]) *std::ranges::find(result, changed.name, &Input::name) = changed;
  return result;
}

bool Graph::mutates() const { return std::ranges::any_of(nodes, &Node::mutates); }

bool Graph::defines(std::string_view name) const {
  return std::ranges::find(inputs, name, &Input::name) != inputs.end() ||
         std::ranges::any_of(nodes, [&](const Node& node) { return std::ranges::count(node.results, name) > 0; });
}

}  // namespace tensift
