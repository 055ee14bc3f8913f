#pragma once

#include <functional>
#include <optional>

#include "graph/ir/graph.h"

namespace tensift {

using Predicate = std::function<bool(const Graph&)>;

// How much is reduced: the operators alone; dtypes, layouts, values and options; or those and the shapes as well.
// `Stretch` only looks for a few consecutive operators of a long graph that fail by themselves.
enum class Extent { Operators, Conditions, All, Stretch };
inline constexpr size_t kLongGraph = 48;

// All that the minimizer knows of the failure.
struct Subject {
  // The values that eager computes; nothing if eager does not treat this graph as it did the original.
  std::function<std::optional<Values>(const Graph&)> evaluate;
  // Expensive, and asked only about graphs that `evaluate` has passed.
  Predicate stillFails;
  // Hears of each simpler graph that still fails.
  std::function<void(const Graph&)> onGain = [](const Graph&) {};
  // False for a failure that comes before any value is computed, which spares the attempts to preserve them.
  bool valuesMatter = true;
  // For a graph that fails, the shape of the wrong result and the index of a wrong element. Both are empty if unknown.
  std::function<std::pair<Shape, Shape>(const Graph&)> wrongElement = [](const Graph&) {
    return std::pair<Shape, Shape>();
  };
  // With a width above 1, this takes the place of `stillFails`, for up to that many graphs at once. The result is the
  // same for every width.
  size_t width = 1;
  std::function<std::vector<bool>(const std::vector<Graph>&)> whichStillFail{};
  Extent extent = Extent::All;
};

// A graph that still fails, from which no one operator can be deleted, bypassed or turned into an input, and in which
// no one shape, argument or layout can be simplified. `graph` itself must fail.
Graph minimize(Graph graph, const Subject& subject);

}  // namespace tensift
