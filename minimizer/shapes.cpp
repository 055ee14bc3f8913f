#include <set>
#include <utility>

#include "graph/edit.h"
#include "graph/imitation.h"
#include "minimizer/passes.h"

namespace tensift {
namespace {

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
  for (const int64_t to : std::set<int64_t>{1, 2, 3, from / 2, from - 1}) {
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

}  // namespace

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
