#pragma once

#include <utility>

#include "compiler/errors.h"
#include "compiler/ir/primitives.h"
#include "compiler/ir/traversal.h"

namespace tensift::compiler {

// Makes the graph anew. `replace(node, graph)` gets each primitive with its operands already in the new graph, which
// it may add to, and gives the primitive to use instead, if any.
template <typename Replace>
void rebuild(PrimitiveGraph& graph, const Replace& replace) {
  PrimitiveGraph rebuilt;
  rebuilt.primitives.reserve(graph.size() + 8);
  std::vector<Id> renamed;
  renamed.reserve(graph.size());
  for (Primitive& node : graph.primitives) {
    for (Id& operand : node.operands) operand = renamed[operand];
    rebuilt.origin = node.origin;
    const std::optional<Id> other = replace(std::as_const(node), rebuilt);
    require(!other || (rebuilt[*other].dtype == node.dtype && haveEqualHints(rebuilt[*other].shape, node.shape)),
            "a replacement has the type of what it replaces");
    renamed.push_back(other ? *other : rebuilt.add(std::move(node)));
  }
  for (const Id output : graph.outputs) rebuilt.outputs.push_back(renamed[output]);
  graph = std::move(rebuilt);
}

// The indices of `inner` for the point that `outer` names.
inline Exprs composed(const Exprs& inner, const Exprs& outer) {
  Exprs indices;
  for (const Expr index : inner) indices.push_back(substitute(index, outer));
  return indices;
}

// The operand of a map, in the map's shape.
inline Id inShapeOf(const Primitive& map, Id operand, PrimitiveGraph& graph) {
  if (graph[operand].rank() == map.rank()) return operand;
  return graph.add({Kind::Remap, graph[operand].dtype, map.shape, {operand}});
}

}  // namespace tensift::compiler
