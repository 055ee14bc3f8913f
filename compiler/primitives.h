#pragma once

#include <deque>
#include <variant>
#include <vector>

#include "compiler/size.h"

// The six primitives that all operators decompose into.
namespace tensift::compiler {

namespace primitive {

// The call's input of this position.
struct Argument {
  size_t position;
};
// An expression over the result's own indices: constants, ranges, masks.
struct Generate {
  Expr element;
};
// A scalar operation over operands of the result's shape.
struct Map {
  Op op;
};
// Any view or movement: for each dimension of the operand, an index in terms of the result's.
struct Remap {
  std::vector<Expr> source;
};
// Operand 0 at the result's own indices, but along `dim` at what operand 1 holds there.
struct Gather {
  int64_t dim;
};
// Combines along the dimensions that the operand has after the result's. A running one keeps every partial result
// along the last dimension instead.
struct Reduce {
  Op combine;
  bool running;
};

}  // namespace primitive

struct Primitive {
  std::variant<primitive::Argument, primitive::Generate, primitive::Map, primitive::Remap, primitive::Gather,
               primitive::Reduce>
      kind;
  DType dtype;
  Sizes shape;
  std::vector<size_t> operands{};
};

struct PrimitiveGraph {
  // A deque, so that a shape stays where it is while primitives are added.
  std::deque<Primitive> primitives;
  std::vector<size_t> outputs;
};

}  // namespace tensift::compiler
