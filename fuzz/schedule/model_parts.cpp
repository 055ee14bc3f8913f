#include "fuzz/schedule/model_parts.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "graph/ir/edit.h"
#include "graph/ir/input_rules.h"
#include "graph/ir/scaling.h"
#include "graph/ir/settings.h"

namespace tensift {
namespace {

// Small ones, and those around the widths and lengths at which a compiler chooses another kernel.
constexpr auto kExtents = std::to_array<int64_t>(
    {1, 2, 3, 4, 5, 6, 7, 8, 9, 12, 15, 16, 17, 24, 31, 32, 33, 48, 64, 65, 100, 128, 129, 256, 257, 512});
constexpr int64_t kMostElements = 1 << 18;
// After that many rejected parts around one operator, the next has its own sizes and no other operator.
constexpr int kVariedTries = 3;

std::string kindOf(const Node& node, const Outline& outline, const SourceMap& source) {
  const auto place = source.find(node.results.front());
  std::string kind = place == source.end() ? "" : fmt::format("{}:{} ", place->second.file, place->second.line);
  kind += node.op;
  for (const std::string& name : node.operands()) {
    const auto value = outline.values.find(name);
    kind += " " + (value == outline.values.end() ? "?" : formatType(value->second.type));
  }
  return kind;
}

// By node, those that feed it and those that it feeds.
std::vector<std::vector<size_t>> neighboursIn(const Graph& graph) {
  std::vector<std::vector<size_t>> neighbours(graph.nodes.size());
  std::map<std::string, size_t> producers;
  for (size_t i = 0; i < graph.nodes.size(); ++i) {
    for (const std::string& name : graph.nodes[i].operands()) {
      const auto producer = producers.find(name);
      if (producer == producers.end()) continue;
      neighbours[i].push_back(producer->second);
      neighbours[producer->second].push_back(i);
    }
    for (const std::string& name : graph.nodes[i].results) producers[name] = i;
  }
  return neighbours;
}

std::set<size_t> connectedNodes(const std::vector<std::vector<size_t>>& neighbours, size_t first, size_t count,
                                Random& random) {
  std::vector<size_t> taken{first};
  for (size_t tries = 0; taken.size() < count && tries < 4 * count; ++tries) {
    std::vector<size_t> next = neighbours[random.chance(0.6) ? taken.back() : random.pick(taken)];
    std::erase_if(next, [&](size_t node) { return std::ranges::count(taken, node) > 0; });
    if (!next.empty()) taken.push_back(random.pick(next));
  }
  return {taken.begin(), taken.end()};
}

// What the other nodes compute becomes an input, with values like theirs.
std::optional<Graph> partOf(const Outline& whole, const std::set<size_t>& nodes) {
  Graph part = settingsOf(whole.graph);
  NameSet defined;
  for (const size_t index : nodes) {
    const Node& node = part.nodes.emplace_back(whole.graph.nodes[index]);
    for (const std::string& name : node.operands()) {
      if (!defined.insert(name).second) continue;
      const auto value = whole.values.find(name);
      if (value == whole.values.end()) return std::nullopt;
      part.inputs.push_back(value->second);
    }
    defined.insert(node.results.begin(), node.results.end());
  }
  returnUnusedResults(part);
  return part;
}

bool isTrained(const Outline& outline) {
  return !hasContext(outline.graph) &&
         std::ranges::any_of(outline.values, [](const auto& value) { return value.second.requiresGrad; });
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

std::vector<std::vector<NodeOfModel>> differentOperatorsOf(const Model& model) {
  std::vector<std::vector<NodeOfModel>> groups;
  std::map<std::string, size_t> byKind;
  for (size_t call = 0; call < model.outlines.size(); ++call) {
    const Outline& outline = model.outlines[call];
    for (size_t node = 0; node < outline.graph.nodes.size(); ++node) {
      const auto [entry, isNew] =
          byKind.emplace(kindOf(outline.graph.nodes[node], outline, model.source), groups.size());
      if (isNew) groups.emplace_back();
      groups[entry->second].push_back({call, node});
    }
  }
  return groups;
}

SourceMap sourceOf(const Graph& part, const Model& model) {
  NameSet names = usedNames(part);
  for (const Node& node : part.nodes) names.insert(node.results.begin(), node.results.end());
  SourceMap source;
  for (const std::string& name : names) {
    if (const auto place = model.source.find(name); place != model.source.end()) source.insert(*place);
  }
  return source;
}

ModelParts::ModelParts(const Model& model, SupervisedTarget& eager)
    : model_(model), eager_(eager), operators_(differentOperatorsOf(model)) {
  for (const Outline& outline : model.outlines) neighbours_.push_back(neighboursIn(outline.graph));
  for (size_t kind = 0; kind < operators_.size(); ++kind) {
    for (const NodeOfModel& one : operators_[kind]) kinds_[one.in(model).results.front()] = kind;
  }
}

std::optional<Graph> ModelParts::sample(Random& random) {
  if (due_.empty()) {
    due_.resize(operators_.size());
    std::iota(due_.begin(), due_.end(), 0);
    random.shuffle(due_);
  }
  const NodeOfModel first = random.pick(operators_[due_.back()]);
  due_.pop_back();
  std::optional<Graph> part;
  for (int tries = 0; !part && tries < kVariedTries; ++tries)
    part = partAround(first, random.between(2, random.oneOf({6, 6, 12, 30})), true, random);
  if (!part) part = partAround(first, 1, false, random);
  if (!part) return std::nullopt;
  for (const Node& node : part->nodes) std::erase(due_, kinds_.at(node.results.front()));
  return part;
}

std::optional<Graph> ModelParts::partAround(NodeOfModel first, size_t count, bool isVaried, Random& random) {
  const Outline& whole = model_.outlines[first.outline];
  std::optional<Graph> part = partOf(whole, connectedNodes(neighbours_[first.outline], first.node, count, random));
  if (!part) return std::nullopt;
  scaleDown(*part, random.pick(kWidthUnits),
            isVaried ? random.oneOf({kMostElements / 16, kMostElements}) : kMostElements);
  if (isVaried) varySizes(*part, random);
  varySettings(*part, isTrained(whole), random);
  const auto isUnfit = [&](const Input& input) {
    return elementCount(input.type.shape) > kMostElements || !findInputFault(input, part->inputs).empty();
  };
  if (std::ranges::any_of(part->inputs, isUnfit) || eager_.trace(*part, false).failure) return std::nullopt;
  return part;
}

}  // namespace tensift
