#pragma once

#include <functional>

#include "compiler/rules/value.h"

namespace tensift::compiler {

// One primitive, as the backward pass sees it.
struct Derivation {
  Primitive node;
  // The gradient of its result, in the type that it is computed in.
  Value gradient;
  // Values of the forward pass, saved or computed again.
  std::function<Value(size_t position)> operand;
  std::function<Value()> result;
};

// What the operand at that position adds to its gradient; nothing where the primitive is flat. That of a map has the
// map's shape. Throws NoRule.
std::optional<Value> gradientOf(const Derivation& step, size_t position);

// True where the primitive has no one derivative, such as abs at 0 or two writes to one place. Eager has a convention
// for each operator there, which a decomposition does not keep.
std::optional<Value> kinksOf(PrimitiveGraph& graph, Id id);

}  // namespace tensift::compiler
