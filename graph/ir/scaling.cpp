#include "graph/ir/scaling.h"

#include <algorithm>
#include <functional>
#include <numeric>

#include "graph/ir/edit.h"

namespace tensift {
namespace {

using SizeMap = std::function<int64_t(int64_t)>;

// A smaller number among the arguments is more likely a dimension than a size, and a larger one stands for "the end".
constexpr int64_t kLeastPlainSize = 4;
constexpr int64_t kMostPlainSize = 1 << 30;
// A size that is cut by itself keeps its remainder, which decides on a vector's tail.
constexpr int64_t kTile = 16;
// A size of that many times all others, such as a vocabulary, is cut by itself.
constexpr int64_t kOutlierRatio = 8;
constexpr int64_t kWidestGap = 4;

// For the new shape, with the old order of dimensions in memory, and gaps where there were some.
Shape stridesFor(const Shape& shape, const Shape& oldShape, const Shape& oldStrides) {
  std::vector<size_t> order(shape.size());
  std::iota(order.rbegin(), order.rend(), 0);
  std::ranges::stable_sort(order, {}, [&](size_t d) { return std::pair(oldStrides[d], oldShape[d]); });
  Shape strides(shape.size());
  int64_t oldSpan = 1;
  int64_t span = 1;
  for (const size_t d : order) {
    if (oldStrides[d] == 0) continue;
    strides[d] = span * std::min((oldStrides[d] + oldSpan - 1) / oldSpan, kWidestGap);
    oldSpan = oldStrides[d] * std::max<int64_t>(oldShape[d], 1);
    span = strides[d] * std::max<int64_t>(shape[d], 1);
  }
  return strides;
}

// Integers may index any dimension of another input that is long enough for them.
void keepIndicesInside(Input& input, const std::vector<Input>& inputs, const SizeMap& scaled) {
  if (info(input.type.dtype).category != Category::Integer || input.isNumber) return;
  const bool hasValues = input.values && !input.values->empty();
  if (!hasValues && !input.range) return;
  const double end = hasValues ? static_cast<double>(std::ranges::max(*input.values)) + 1 : input.range->second;
  int64_t bound = INT64_MAX;
  for (const Input& other : inputs) {
    for (const int64_t size : other.type.shape) {
      if (&other != &input && static_cast<double>(size) >= end && size > 0) bound = std::min(bound, scaled(size));
    }
  }
  if (static_cast<double>(bound) >= end) return;
  if (hasValues) {
    for (Cell& cell : *input.values) cell = cell < 0 ? cell : cell % bound;
  } else {
    input.range = {std::clamp<double>(input.range->first, -bound, 0), static_cast<double>(bound)};
  }
}

void mapSizes(Graph& graph, const SizeMap& scaled) {
  for (Input& input : graph.inputs) keepIndicesInside(input, graph.inputs, scaled);
  for (Input& input : graph.inputs) {
    Shape shape = input.type.shape;
    std::ranges::transform(shape, shape.begin(), scaled);
    if (shape == input.type.shape) continue;
    std::optional<Shape> strides;
    if (input.strides) strides = stridesFor(shape, input.type.shape, *input.strides);
    resize(input, shape);
    input.strides = strides;
  }
  for (Node& node : graph.nodes) {
    const bool takesShape = node.op.find("view") != std::string::npos || node.op == "reshape" || node.op == "expand";
    for (NamedArg& named : node.args) {
      forEachLeaf(named.arg, [&](Arg& leaf) {
        const auto* size = leaf.as<int64_t>();
        if (size != nullptr && *size <= kMostPlainSize && (takesShape || *size >= kLeastPlainSize))
          leaf = Arg{scaled(*size)};
      });
    }
  }
}

}  // namespace

void replaceSize(Graph& graph, int64_t from, int64_t to, bool withMultiples) {
  mapSizes(graph, [&](int64_t size) {
    return size == from || (withMultiples && size > from && size % from == 0) ? size / from * to : size;
  });
}

void scaleDown(Graph& graph, int64_t unit, int64_t mostElements) {
  const auto elementsOf = [](const Input& input) { return elementCount(input.type.shape); };
  while (!graph.inputs.empty()) {
    const Input& largest = *std::ranges::max_element(graph.inputs, {}, elementsOf);
    if (elementsOf(largest) <= mostElements) return;
    Shape sizes = largest.type.shape;
    std::ranges::sort(sizes, std::greater());
    const int64_t longest = sizes.front();
    const bool isOutlier = sizes.size() > 1 && longest > kOutlierRatio * sizes[1] && longest >= 4 * kTile;
    if (!isOutlier && unit > 2 && std::ranges::any_of(sizes, [&](int64_t size) { return size % unit == 0; })) {
      replaceSize(graph, unit, unit / 2, true);
      unit /= 2;
    } else {
      const int64_t half = longest / 2;
      replaceSize(graph, longest, half < 2 * kTile ? half : half - (half % kTile) + (longest % kTile), false);
    }
  }
}

}  // namespace tensift
