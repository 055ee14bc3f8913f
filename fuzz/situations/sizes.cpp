// Situations in which sizes change from call to call. The program then has to compute its own sizes, as models do.

#include "graph/ir/sizes.h"
#include "fuzz/situations/rewrites.h"
#include "graph/ir/edit.h"
#include "graph/ir/input_rules.h"
#include "graph/ops/catalogue.h"

namespace tensift {
namespace {

using enum SizeStep::Operation;

constexpr int64_t kMostElements = 4096;

class SizeWriter {
 public:
  SizeWriter(const Graph& graph, Random& random) : values_(traceEager(graph).values), random_(random) {}

  // In place of the node's literal sizes, expressions that have the same values in the first call.
  void rewrite(Node& node) {
    using enum Role;
    constexpr std::array kShapes{Size, Sizes, Factors, NewShape, WiderShape, Sections};
    constexpr std::array kAmounts{Position, Shifts, Padding, Number};
    std::vector<ReadNumber> sizes = sizesOf(node.operands());
    if (sizes.empty()) sizes = earlier_;
    for (NamedArg& named : node.args) {
      const Param* param = paramOf(node, named);
      if (param == nullptr || sizes.empty()) continue;
      const bool isShape = std::ranges::count(kShapes, param->role) > 0;
      const bool isAmount = std::ranges::count(kAmounts, param->role) > 0 || param->mayBeNumber;
      forEachLeaf(named.arg, [&](Arg& leaf) {
        const auto* literal = leaf.as<int64_t>();
        if (literal == nullptr || std::abs(static_cast<double>(*literal)) > kMostElements) return;
        const std::optional<ReadNumber> equal = isShape ? equalTo(*literal, sizes) : std::nullopt;
        if (equal && random_.chance(0.9)) {
          leaf = {*equal};
        } else if (((isShape && *literal > 1) || isAmount) && random_.chance(0.45)) {
          leaf = {computed(*literal, sizes)};
        }
      });
    }
    note(node.results);
  }

  void note(const std::vector<std::string>& names) { std::ranges::move(sizesOf(names), std::back_inserter(earlier_)); }

 private:
  // Sizes 0 and 1 are never symbols.
  std::vector<ReadNumber> sizesOf(const std::vector<std::string>& names) const {
    std::vector<ReadNumber> sizes;
    for (const std::string& name : names) {
      const auto value = values_.find(name);
      for (int64_t dim = 0; value != values_.end() && dim < value->second.type.rank(); ++dim) {
        if (value->second.type.shape[dim] > 1) sizes.push_back({{name}, dim});
      }
    }
    return sizes;
  }

  int64_t valueOf(const ReadNumber& read) const {
    const auto sizeOf = [&](const std::string& name, int64_t dim) { return values_.at(name).type.shape[dim]; };
    return sizeFrom(read, sizeOf).value_or(0);
  }

  // A size, or the product of two.
  std::optional<ReadNumber> equalTo(int64_t literal, const std::vector<ReadNumber>& sizes) {
    std::vector<ReadNumber> equal;
    std::ranges::copy_if(sizes, std::back_inserter(equal), [&](const auto& size) { return valueOf(size) == literal; });
    for (size_t i = 0; equal.empty() && i < sizes.size(); ++i) {
      for (size_t k = 0; k < i; ++k) {
        ReadNumber product = sizes[k];
        product.steps = {{Multiply, sizes[i].dim.value(), sizes[i].tensor}};
        if (valueOf(product) == literal) equal.push_back(std::move(product));
      }
    }
    return equal.empty() ? std::nullopt : std::optional(random_.pick(equal));
  }

  std::vector<SizeStep> someSteps(int64_t literal, const std::vector<ReadNumber>& sizes) {
    const int64_t k = random_.between(2, 4);
    const ReadNumber& other = random_.pick(sizes);
    const SizeStep negated{Multiply, -1};
    return random_.oneOf<std::vector<SizeStep>>({
        {},
        {{FloorDivide, k}},
        {{FloorDivide, k}},
        {{Add, k - 1}, {FloorDivide, k}},
        {{FloorDivide, k}, {Multiply, k}},
        {{Subtract, k + 3}, {FloorDivide, k}},
        {{Modulo, k}},
        {negated, {Modulo, k}},
        {negated},
        {{Min, std::abs(literal) + random_.below(3)}},
        {{Subtract, k}, {Max, 1}},
        {{Subtract, other.dim.value(), other.tensor}, {Modulo, k}},
        {{Multiply, k}, {FloorDivide, other.dim.value(), other.tensor}},
        {{Min, other.dim.value(), other.tensor}},
    });
  }

  // Of a few tries the one that needs the least added, since a large offset soon leaves the valid range.
  ReadNumber computed(int64_t literal, const std::vector<ReadNumber>& sizes) {
    std::array<ReadNumber, 3> tries;
    for (ReadNumber& read : tries) {
      read = random_.pick(sizes);
      read.steps = someSteps(literal, sizes);
    }
    ReadNumber best =
        *std::ranges::min_element(tries, {}, [&](const auto& one) { return std::abs(literal - valueOf(one)); });
    if (const int64_t rest = literal - valueOf(best); rest != 0)
      best.steps.push_back({rest > 0 ? Add : Subtract, std::abs(rest)});
    return best;
  }

  decltype(Trace::values) values_;
  Random& random_;
  std::vector<ReadNumber> earlier_;
};

// Equal sizes stay equal, as the guards want. Only those in `extents` change.
std::vector<Input> resizedInputs(std::vector<Input> inputs, const std::set<int64_t>& extents, Random& random) {
  std::map<int64_t, int64_t> changes;
  const double share = random.oneOf({0.3, 0.7, 1.0});
  for (const int64_t from : extents) {
    const int64_t reach = std::max(random.oneOf<int64_t>({8, 12, 20, 70}), from + 8);
    if (random.chance(share)) changes[from] = random.between(2, reach);
  }
  if (changes.empty()) changes[*extents.rbegin()] = *extents.rbegin() + random.between(1, 9);
  for (Input& input : inputs) {
    Shape shape = input.type.shape;
    for (int64_t& extent : shape) extent = changes.contains(extent) ? changes[extent] : extent;
    if (elementCount(shape) > std::max(kMostElements, 2 * elementCount(input.type.shape))) return {};
    if (shape != input.type.shape) resize(input, shape);
    for (const auto& [from, to] : changes) keepIndicesBelow(input, from, to);
    input.seed = random.below(1000);
  }
  return inputs;
}

// Of every input, or of the marked dimensions.
std::set<int64_t> extentsOf(const Graph& graph, bool onlyMarked) {
  std::set<int64_t> extents;
  for (const Input& input : graph.inputs) {
    for (int64_t dim = 0; dim < input.type.rank(); ++dim) {
      if (input.type.shape[dim] > 1 && (!onlyMarked || std::ranges::count(input.dynamicDims, dim) > 0))
        extents.insert(input.type.shape[dim]);
    }
  }
  return extents;
}

void addCalls(Graph& graph, const std::set<int64_t>& extents, size_t count, const Generation& generation) {
  constexpr size_t kTriesPerCall = 4;
  for (size_t tries = 0; graph.furtherCalls.size() < count && tries < kTriesPerCall * count; ++tries) {
    const std::vector<Input>& inputs =
        graph.furtherCalls.emplace_back(resizedInputs(graph.inputs, extents, generation.random));
    const auto isSound = [&](const Input& input) { return findInputFault(input, inputs).empty(); };
    const bool isWellFormed = !inputs.empty() && std::ranges::all_of(inputs, isSound);
    if (isWellFormed) generation.onTrial(graph);
    if (!isWellFormed || !acceptsCall(graph, graph.furtherCalls.size())) graph.furtherCalls.pop_back();
  }
}

bool hasFixedSizes(const Graph& graph) {
  return graph.furtherCalls.empty() && !extentsOf(graph, false).empty() && extentsOf(graph, true).empty() &&
         std::ranges::count(graph.options, "dynamic", &NamedArg::keyword) == 0 &&
         std::ranges::none_of(graph.inputs, &Input::isParameter);
}

}  // namespace

void computeSizes(Graph& graph, Random& random) {
  SizeWriter writer(graph, random);
  for (const Input& input : graph.inputs) writer.note({input.name});
  for (Node& node : graph.nodes) writer.rewrite(node);
}

std::optional<Graph> withSymbolicSizes(Graph graph, const Generation& generation) {
  Random& random = generation.random;
  if (!hasFixedSizes(graph)) return std::nullopt;
  computeSizes(graph, random);
  // One or two symbols compile in half the time that all take.
  const bool marks = generation.target.readsMarks && random.chance(0.6);
  if (marks) {
    const std::set<int64_t> all = extentsOf(graph, false);
    const Shape extents(all.begin(), all.end());
    const Shape marked{random.pick(extents), random.pick(extents)};
    const bool isUnbacked = random.chance(0.12);
    for (Input& input : graph.inputs) {
      for (int64_t dim = 0; dim < input.type.rank(); ++dim) {
        if (std::ranges::count(marked, input.type.shape[dim]) > 0) input.dynamicDims.push_back(dim);
      }
      input.isUnbacked = isUnbacked && !input.dynamicDims.empty();
    }
  } else {
    graph.options.push_back({"dynamic", {true}});
  }
  addCalls(graph, extentsOf(graph, marks), generation.target.callsAtOtherSizes, generation);
  return graph;
}

// Dynamo then compiles again, with symbols for the sizes that have changed.
std::optional<Graph> withOtherSizeLater(Graph graph, const Generation& generation) {
  if (!hasFixedSizes(graph)) return std::nullopt;
  computeSizes(graph, generation.random);
  addCalls(graph, extentsOf(graph, false), 1, generation);
  if (graph.furtherCalls.empty()) throw EagerError("no other size fits");
  return graph;
}

}  // namespace tensift
