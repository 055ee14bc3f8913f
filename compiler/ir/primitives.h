#pragma once

#include <optional>
#include <vector>

#include "compiler/ir/size.h"

// The tensor IR: the few primitives that all operators decompose into. Expressions in a primitive are over the indices
// of its result, unless it says otherwise.
namespace tensift::compiler {

// A primitive's position in its graph.
using Id = int32_t;
using Ids = SmallVector<Id>;

struct Primitive {
  enum class Kind {
    // The caller's storage of this `number`, flat. Inputs are remaps of it, so aliased inputs are views like any other.
    Storage,
    // The one expression in `indices`: constants, ranges, masks.
    Generate,
    // `op` on operands that have the result's shape, or no dimensions. With the `number` 1 it is computed again
    // for the backward pass, and so no common subexpression.
    Map,
    // Operand 0 at `indices`: any view or movement.
    Remap,
    // The same, with further operands for the indices to load from.
    Gather,
    // Operand 0, into which each element of operand 1 has gone at `indices`. These are over the indices of operand 1,
    // and may load from further operands. With an `op` it is combined with what was there.
    Scatter,
    // Combines by `op` along the dimensions that the operand has after the result's.
    Reduce,
    // The same along the last dimension, keeping every partial result.
    Scan,
    // The positions that sort the last dimension stably, with NaN as the greatest. Descending if `number` is 1.
    Sort,
    // The node of this `number`, left to the host. Its operands are the node's tensors, in order.
    Call,
    // A Call's result of this `number`.
    Result,
    // Until functionalization: a copy that shares no memory with its operand.
    Clone,
    // Until functionalization: copies operand 1 into the memory that operand 0 views.
    Write,
  };
  // Complex and sparse tensors stay with the host, and only Calls use them.
  enum class Form { Real, Complex, Sparse };

  Kind kind;
  DType dtype;
  Sizes shape;
  Ids operands{};
  Exprs indices{};
  std::optional<Op> op{};
  int64_t number = 0;
  Form form = Form::Real;
  // The position of the program's node that it is a part of.
  std::optional<uint32_t> origin{};

  size_t rank() const { return shape.size(); }
  bool isConstant() const { return kind == Kind::Generate && indices[0]->isConstant(); }
};

using Kind = Primitive::Kind;
using Form = Primitive::Form;

// In the `indices` of a Gather or a Scatter: the element of that operand at the same point.
inline Expr indexFrom(size_t operand) { return load(operand, DType::I64, {}); }

struct PrimitiveGraph {
  std::vector<Primitive> primitives;
  Ids outputs;
  // For the primitives that are added without one.
  std::optional<uint32_t> origin{};

  const Primitive& operator[](Id id) const { return primitives[id]; }
  Id size() const { return static_cast<Id>(primitives.size()); }
  Id baseOf(Id view) const {
    return primitives[view].kind == Kind::Remap ? baseOf(primitives[view].operands[0]) : view;
  }
  Id add(Primitive primitive) {
    if (!primitive.origin) primitive.origin = origin;
    primitives.push_back(std::move(primitive));
    return size() - 1;
  }
};

}  // namespace tensift::compiler
