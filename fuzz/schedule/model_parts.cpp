#include "fuzz/schedule/model_parts.h"

#include <algorithm>

#include "graph/ir/edit.h"
#include "graph/ir/imitation.h"
#include "graph/ir/input_rules.h"
#include "graph/ir/settings.h"

namespace tensift {
namespace {

// Small ones, and those around the widths and lengths at which a compiler chooses another kernel.
constexpr auto kExtents = std::to_array<int64_t>(
    {1, 2, 3, 4, 5, 6, 7, 8, 9, 12, 15, 16, 17, 24, 31, 32, 33, 48, 64, 65, 100, 128, 129, 256, 257, 512});
constexpr int64_t kMostElements = 1 << 18;
// A smaller number among the arguments is more likely a dimension than a size.
constexpr int64_t kLeastPlainSize = 4;

bool feeds(const Node& producer, const Node& consumer) {
  const std::vector<std::string> operands = consumer.operands();
  return std::ranges::find_first_of(operands, producer.results) != operands.end();
}

std::set<size_t> connectedNodes(const Graph& graph, size_t count, Random& random) {
  std::vector<size_t> taken(1, random.below(graph.nodes.size()));
  for (size_t tries = 0; taken.size() < count && tries < 4 * count; ++tries) {
    const Node& from = graph.nodes[random.chance(0.6) ? taken.back() : random.pick(taken)];
    std::vector<size_t> neighbours;
    for (size_t i = 0; i < graph.nodes.size(); ++i) {
      if ((feeds(from, graph.nodes[i]) || feeds(graph.nodes[i], from)) && std::ranges::count(taken, i) == 0)
        neighbours.push_back(i);
    }
    if (!neighbours.empty()) taken.push_back(random.pick(neighbours));
  }
  return {taken.begin(), taken.end()};
}

// What the other nodes compute becomes an input, with values like theirs.
std::optional<Graph> partOf(const Graph& whole, const Values& values, const std::set<size_t>& nodes) {
  Graph part = settingsOf(whole);
  part.furtherCalls.clear();
  NameSet defined;
  for (const size_t index : nodes) {
    const Node& node = part.nodes.emplace_back(whole.nodes[index]);
    for (const std::string& name : node.operands()) {
      if (!defined.insert(name).second) continue;
      const auto value = values.find(name);
      if (value == values.end() || value->second.type.sparse) return std::nullopt;
      Input& input = part.inputs.emplace_back(name, value->second.type);
      imitate(input, value->second.cells);
      if (value->second.strides != contiguousStrides(input.type.shape)) input.strides = value->second.strides;
    }
    defined.insert(node.results.begin(), node.results.end());
  }
  returnUnusedResults(part);
  return part;
}

// With `withMultiples` also where it is flattened with others, as a batch is with a sequence.
void replaceSize(Graph& graph, int64_t from, int64_t to, bool withMultiples) {
  const auto scaled = [&](int64_t size) {
    return size == from || (withMultiples && size > from && size <= kMostElements && size % from == 0)
               ? size / from * to
               : size;
  };
  for (Input& input : graph.inputs) {
    Shape shape = input.type.shape;
    std::ranges::transform(shape, shape.begin(), scaled);
    resize(input, shape);
    keepIndicesBelow(input, from, to);
  }
  for (Node& node : graph.nodes) {
    const bool takesShape = node.op.find("view") != std::string::npos || node.op == "reshape" || node.op == "expand";
    for (NamedArg& named : node.args) {
      forEachLeaf(named.arg, [&](Arg& leaf) {
        if (const auto* size = leaf.as<int64_t>(); size != nullptr && (takesShape || *size >= kLeastPlainSize))
          leaf = Arg{scaled(*size)};
      });
    }
  }
}

void varySizes(Graph& graph, Random& random) {
  for (int changes = random.oneOf({0, 1, 1, 1, 2}); changes > 0 && !graph.inputs.empty(); --changes) {
    const Shape shape = random.pick(graph.inputs).type.shape;
    // The leading ones are the batch and the sequence, which are what changes in use.
    const int64_t from = shape.empty() ? 0 : shape[random.below(random.between(1, std::ssize(shape)))];
    if (from > 0) replaceSize(graph, from, random.pick(kExtents), from > 1 && random.chance(0.4));
  }
}

void varySettings(Graph& graph, bool isTrained, Random& random) {
  graph.backward = isTrained && !graph.mutates() && random.chance(0.5) &&
                   std::ranges::any_of(graph.inputs, [](const Input& input) { return isFloat(input.type.dtype); });
  for (Input& input : graph.inputs) {
    input.seed = random.below(1000);
    input.requiresGrad = graph.backward && isFloat(input.type.dtype);
  }
  if (random.chance(0.12) && std::ranges::count(graph.options, "dynamic", &NamedArg::keyword) == 0)
    graph.options.push_back({"dynamic", {true}});
}

}  // namespace

ModelParts::ModelParts(const Model& model, SupervisedTarget& eager) : model_(model), eager_(eager) {
  for (const Graph& graph : model.graphs) values_.push_back(eager.trace(graph).values);
}

std::optional<Graph> ModelParts::sample(Random& random) {
  const size_t chosen = random.below(model_.graphs.size());
  const Graph& whole = model_.graphs[chosen];
  const size_t count = random.between(2, random.oneOf({6, 6, 12, 30}));
  std::optional<Graph> part = partOf(whole, values_[chosen], connectedNodes(whole, count, random));
  if (!part) return std::nullopt;
  varySizes(*part, random);
  varySettings(*part, !hasContext(whole) && std::ranges::any_of(whole.inputs, &Input::requiresGrad), random);
  const auto isUnfit = [&](const Input& input) {
    return elementCount(input.type.shape) > kMostElements || !findInputFault(input, part->inputs).empty();
  };
  if (std::ranges::any_of(part->inputs, isUnfit) || eager_.trace(*part, false).failure) return std::nullopt;
  return part;
}

}  // namespace tensift
