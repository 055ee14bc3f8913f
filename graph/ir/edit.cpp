#include "graph/ir/edit.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>
#include <ranges>
#include <utility>

namespace tensift {
namespace {

template <typename Names>
bool definesAny(const Node& node, const Names& names) {
  return std::ranges::any_of(node.results, [&](const std::string& name) { return names.contains(name); });
}

template <typename Visit>
void forEachUse(Graph& graph, const Visit& visit) {
  for (Node& node : graph.nodes) forEachRef(node, [&](Ref& ref) { visit(ref.name); });
  auto stated = std::exchange(graph.cotangents, {});
  for (std::string& output : graph.outputs) {
    auto cotangent = stated.extract(output);
    visit(output);
    if (cotangent) graph.cotangents[output] = std::move(cotangent.mapped());
  }
}

// Every mutation ends by asking for these twice, and a NameSet allocates for each name.
using FlatNames = boost::unordered_flat_set<std::string>;

FlatNames flatUsedNames(const Graph& graph) {
  FlatNames used(graph.outputs.begin(), graph.outputs.end(), graph.inputs.size() + graph.nodes.size());
  for (const Node& node : graph.nodes) forEachRef(node, [&](const Ref& ref) { used.insert(ref.name); });
  return used;
}

}  // namespace

NameSet usedNames(const Graph& graph) {
  const FlatNames used = flatUsedNames(graph);
  return {used.begin(), used.end()};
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
  const FlatNames used = flatUsedNames(graph);
  for (const Node& node : graph.nodes) {
    if (!definesAny(node, used)) graph.outputs.insert(graph.outputs.end(), node.results.begin(), node.results.end());
  }
}

void removeUnusedDeclarations(Graph& graph) {
  std::erase_if(graph.functions, [&](const Function& function) {
    const auto calls = [&](const Node& node) { return std::ranges::count(node.callees(), function.name) > 0; };
    return std::ranges::none_of(graph.nodes, calls);
  });
  FlatNames used = flatUsedNames(graph);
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
  removeUnusedDeclarations(graph);
}

Graph forwardPartFor(Graph graph, std::vector<std::string> outputs) {
  graph.outputs = std::move(outputs);
  graph.backward = false;
  graph.cotangents.clear();
  removeDeadCode(graph);
  return graph;
}

void resize(Input& input, const Shape& shape) {
  const Shape old = std::exchange(input.type.shape, shape);
  if (input.values && elementCount(old) == 0) input.values.reset();
  if (input.values) {
    std::vector<int64_t> positions(elementCount(shape));
    const Shape newStrides = contiguousStrides(shape);
    const Shape oldStrides = contiguousStrides(old);
    for (int64_t i = 0; i < std::ssize(positions); ++i) {
      for (size_t d = 0; d < shape.size(); ++d) positions[i] += i / newStrides[d] % shape[d] % old[d] * oldStrides[d];
    }
    input.values = elementsAt(input.type.dtype, *input.values, positions);
  }
  // A dimension that grows pushes apart those that lie outside it.
  for (size_t d = 0; input.strides && d < shape.size(); ++d) {
    const int64_t inner = (*input.strides)[d];
    if (shape[d] <= old[d] || inner == 0) continue;
    for (size_t other = 0; other < shape.size(); ++other) {
      int64_t& stride = (*input.strides)[other];
      if (other != d && stride >= inner * old[d]) stride = stride / std::max<int64_t>(old[d], 1) * shape[d];
    }
  }
}

void retype(Input& input, DType dtype) {
  const DType old = std::exchange(input.type.dtype, dtype);
  const auto convert = [&](Cell cell) -> Cell {
    const double number = toNumber(old, cell);
    if (isFloat(dtype)) return realCell(roundTo(dtype, number));
    if (dtype == DType::Bool) return number != 0 ? 1 : 0;
    // The largest number of one type stays the largest of the other.
    if (number >= info(dtype).highest)
      return info(dtype).bits == 64 ? INT64_MAX : static_cast<Cell>(info(dtype).highest);
    if (number <= info(dtype).lowest) return static_cast<Cell>(info(dtype).lowest);
    if (!isFloat(old)) return cell;
    return std::abs(number) < 0x1p63 ? static_cast<Cell>(number) : 1;
  };
  std::ranges::transform(input.specials, input.specials.begin(), convert);
  if (!input.values) return;
  std::vector<Cell> cells;
  for (size_t i = 0; i < input.values->size(); i += cellsPerElement(old)) {
    cells.push_back(convert((*input.values)[i]));
    if (isComplex(dtype)) cells.push_back(0);
  }
  input.values = std::move(cells);
}

void keepIndicesBelow(Input& input, int64_t from, int64_t to) {
  if (info(input.type.dtype).category != Category::Integer || input.isNumber || to < 1 || to >= from) return;
  if (input.range && input.range->second == static_cast<double>(from)) {
    input.range = {std::clamp<double>(input.range->first, -to, to - 1), static_cast<double>(to)};
  }
  if (!input.values) return;
  for (Cell& cell : *input.values) {
    if (cell >= to && cell < from) cell = to - 1;
  }
}

void replaceExtent(Input& input, int64_t from, int64_t to) {
  Shape shape = input.type.shape;
  std::ranges::replace(shape, from, to);
  if (shape != input.type.shape) resize(input, shape);
  keepIndicesBelow(input, from, to);
}

std::optional<Graph> withSmallExtents(Graph graph) {
  constexpr int64_t kLargeInput = 1 << 18;
  // The remainder stays, since it decides on a vector's tail.
  constexpr int64_t kTile = 16;
  bool isLarge = false;
  std::set<int64_t> extents;
  forEachInput(graph, [&](const Input& input) {
    isLarge |= elementCount(input.type.shape) > kLargeInput;
    extents.insert(input.type.shape.begin(), input.type.shape.end());
  });
  if (!isLarge || *extents.rbegin() < 2 * kTile) return std::nullopt;
  for (const int64_t from : extents) {
    const int64_t to = std::min(from, kTile + (from % kTile));
    forEachInput(graph, [&](Input& input) { replaceExtent(input, from, to); });
    for (Node& node : graph.nodes) {
      for (NamedArg& named : node.args) {
        forEachLeaf(named.arg, [&](Arg& leaf) {
          if (leaf.is<int64_t>() && *leaf.as<int64_t>() == from) leaf = {to};
        });
      }
    }
  }
  return graph;
}

void inlineNumber(std::vector<Node>& nodes, const Input& number) {
  for (Node& node : nodes) {
    for (NamedArg& named : node.args) {
      forEachLeaf(named.arg, [&](Arg& leaf) {
        if (leaf.is<Ref>() && leaf.as<Ref>()->name == number.name) leaf = numberOf(number);
      });
    }
  }
}

void renumber(Graph& graph) {
  boost::unordered_flat_map<std::string, std::string> renamed{{"", ""}};
  renamed.reserve(graph.inputs.size() + graph.nodes.size());
  int inputs = 0;
  int results = 0;
  for (const Input& input : graph.inputs) renamed[input.name] = 'x' + std::to_string(inputs++);
  for (Node& node : graph.nodes) {
    for (std::string& name : node.results) {
      std::string& entry = renamed[name];
      name = entry = 'v' + std::to_string(results++);
    }
  }
  forEachUse(graph, [&](std::string& name) { name = renamed.at(name); });
  forEachInput(graph, [&](Input& input) {
    input.name = renamed.at(input.name);
    input.shares = renamed.at(input.shares);
  });
}

void prefixNames(Graph& graph, const std::string& prefix) {
  const auto rename = [&](std::string& name) { name.insert(0, name.empty() ? "" : prefix); };
  forEachUse(graph, rename);
  forEachInput(graph, [&](Input& input) {
    rename(input.name);
    rename(input.shares);
  });
  for (Function& function : graph.functions) rename(function.name);
  for (Node& node : graph.nodes) {
    std::ranges::for_each(node.results, rename);
    if (node.isCustom()) node.op.insert(kCustomPrefix.size(), prefix);
    for (size_t branch = 1; node.op == kCond && branch <= 2; ++branch) rename(node.args[branch].arg.as<Symbol>()->name);
  }
}

}  // namespace tensift
