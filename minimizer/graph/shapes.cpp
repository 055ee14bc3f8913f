#include <set>
#include <utility>

#include "graph/ir/edit.h"
#include "graph/ir/imitation.h"
#include "graph/ir/memory.h"
#include "minimizer/graph/passes.h"

namespace tensift {
namespace {

constexpr int64_t kShortestLeap = 8;
// Below this, other passes find the element soon enough.
constexpr int64_t kWorthCropping = 256;

// What else follows when an extent shrinks. Sizes also hide in arguments and in the values of indices.
enum class Follow { Nothing, Lists, AllIntegers };

void followInArguments(Graph& graph, int64_t from, int64_t to, Follow follow) {
  if (follow == Follow::Nothing) return;
  forEachInput(graph, [&](Input& input) { keepIndicesBelow(input, from, to); });
  for (Node& node : graph.nodes) {
    for (NamedArg& named : node.args) {
      if (follow == Follow::Lists && !named.arg.is<Arg::List>()) continue;
      forEachLeaf(named.arg, [&](Arg& leaf) {
        if (leaf.is<int64_t>() && *leaf.as<int64_t>() == from) leaf = {to};
      });
    }
  }
}

// Other shapes give seeded inputs other values, so a failure that needs its values needs them spelled out first.
std::vector<Graph> startingPoints(const Reducer& reducer) {
  std::vector<Graph> graphs{reducer.best()};
  if (!reducer.valuesMatter()) return graphs;
  for (Input& input : graphs.emplace_back(reducer.best()).inputs) {
    if (!input.shares.empty() || !reducer.values().contains(input.name)) continue;
    if (isAbridged(reducer.values().at(input.name))) continue;
    input.values = reducer.values().at(input.name).cells;
    input.range.reset();
    input.specials.clear();
  }
  return graphs;
}

// Shrinks the dimensions of extent `from` that `isChosen(input, dim)` picks.
template <typename IsChosen>
bool attemptShrink(Reducer& reducer, int64_t from, const IsChosen& isChosen) {
  std::set<int64_t> extents{1, 2, 3, from / 2, from - 1};
  // One at a time, the way down to a threshold would take hundreds of runs.
  for (int64_t step = from / 4; step >= kShortestLeap; step /= 2) extents.insert(from - step);
  for (const int64_t to : extents) {
    if (to < 1 || to >= from) continue;
    for (Graph graph : startingPoints(reducer)) {
      forEachInput(graph, [&](Input& input) {
        Shape shape = input.type.shape;
        for (size_t d = 0; d < shape.size(); ++d) {
          if (shape[d] == from && isChosen(input.name, d)) shape[d] = to;
        }
        resize(input, shape);
      });
      for (const Follow follow : {Follow::Nothing, Follow::Lists, Follow::AllIntegers}) {
        Graph candidate = graph;
        followInArguments(candidate, from, to, follow);
        if (reducer.attempt(std::move(candidate))) return true;
      }
    }
  }
  return false;
}

int64_t largestExtentBelow(const Graph& graph, int64_t limit) {
  int64_t largest = 0;
  forEachInput(graph, [&](const Input& input) {
    for (const int64_t extent : input.type.shape) {
      if (extent < limit) largest = std::max(largest, extent);
    }
  });
  return largest;
}

void dropDim(Input& input, size_t dim) {
  Shape shape = input.type.shape;
  shape[dim] = 1;
  resize(input, shape);
  eraseRange(input.type.shape, dim, dim + 1);
  if (input.strides) eraseRange(*input.strides, dim, dim + 1);
  std::erase(input.dynamicDims, dim);
  for (int64_t& dynamic : input.dynamicDims) dynamic -= std::cmp_greater(dynamic, dim) ? 1 : 0;
}

// Keeps the elements of an input that broadcast to a window of the result: the row of up to `width` around `index`.
void crop(Input& input, const Tensor& storage, const Shape& result, const Shape& index, int64_t width) {
  const Shape old = input.type.shape;
  Shape shape = old;
  Shape start(old.size());
  for (size_t back = 1; back <= std::min(old.size(), result.size()); ++back) {
    const size_t d = old.size() - back;
    if (old[d] != result[result.size() - back]) continue;
    shape[d] = std::min(old[d], back == 1 ? width : 1);
    start[d] = std::min(index[result.size() - back] / shape[d] * shape[d], old[d] - shape[d]);
  }
  if (shape == old || elementCount(shape) > static_cast<int64_t>(kMaxCarriedCells)) return;
  std::vector<int64_t> positions(elementCount(shape));
  const Shape newStrides = contiguousStrides(shape);
  const Shape oldStrides = contiguousStrides(old);
  for (int64_t i = 0; i < std::ssize(positions); ++i) {
    for (size_t d = 0; d < shape.size(); ++d)
      positions[i] += (start[d] + (i / newStrides[d] % shape[d])) * oldStrides[d];
  }
  const std::vector<Cell> values = elementsAt(input.type.dtype, readInput(input, storage).cells, positions);
  resize(input, shape);
  input.values = values;
  input.range.reset();
  input.specials.clear();
}

}  // namespace

// Every later run then costs next to nothing.
void shrinkLargeExtents(Reducer& reducer) {
  if (std::optional<Graph> small = withSmallExtents(reducer.best())) reducer.attempt(std::move(*small));
}

// A bug that needs one rare value is lost when a large input is simply cut short, or drawn anew.
void cropToWrongElement(Reducer& reducer) {
  const std::pair<Shape, Shape> wrong = reducer.wrongElement();
  const auto isPlain = [](const Input& input) { return input.shares.empty() && !input.type.sparse; };
  const Graph& graph = reducer.best();
  if (elementCount(wrong.first) < kWorthCropping || graph.callCount() > 1 ||
      !std::ranges::all_of(graph.inputs, isPlain))
    return;
  // The wider one still fills a vector.
  for (const int64_t width : {1, 64}) {
    const auto cropAll = [&](Graph& candidate) {
      const InputMemory memory = materialize(candidate.inputs);
      for (size_t i = 0; i < candidate.inputs.size(); ++i)
        crop(candidate.inputs[i], memory.storages[memory.storageOf[i]], wrong.first, wrong.second, width);
    };
    if (reducer.attemptEdit(cropAll)) return;
  }
}

void shrinkExtents(Reducer& reducer) {
  // Equal extents usually have to stay equal, so they go together first.
  for (int64_t extent = INT64_MAX; (extent = largestExtentBelow(reducer.best(), extent)) > 1;) {
    attemptShrink(reducer, extent, [](const std::string&, size_t) { return true; });
  }
  const auto& inputs = reducer.best().inputs;
  for (size_t i = 0; i < inputs.size(); ++i) {
    for (size_t d = 0; i < inputs.size() && d < inputs[i].type.shape.size(); ++d) {
      const std::string chosen = inputs[i].name;
      attemptShrink(reducer, inputs[i].type.shape[d],
                    [&](const std::string& name, size_t dim) { return name == chosen && dim == d; });
    }
  }
}

void dropInputDims(Reducer& reducer) {
  // A batch dimension goes from all the inputs of the highest rank at once.
  const auto dropBatch = [](Graph& graph) {
    int64_t rank = 1;
    for (const Input& input : graph.inputs) rank = std::max(rank, input.type.rank());
    forEachInput(graph, [&](Input& input) {
      if (input.type.rank() == rank) dropDim(input, 0);
    });
  };
  while (reducer.attemptEdit(dropBatch)) {
  }
  const auto& inputs = reducer.best().inputs;
  for (size_t i = 0; i < inputs.size(); ++i) {
    for (size_t d = 0; i < inputs.size() && d < inputs[i].type.shape.size();) {
      const auto dropFromEveryCall = [&](Graph& graph) {
        forEachInput(graph, [&](Input& input) {
          if (input.name == inputs[i].name && d < input.type.shape.size()) dropDim(input, d);
        });
      };
      if (!reducer.attemptEdit(dropFromEveryCall)) ++d;
    }
  }
}

}  // namespace tensift
