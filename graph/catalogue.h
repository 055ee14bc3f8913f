#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "graph/graph.h"

namespace tensift {

// What an argument is for. "First" is the operator's first tensor; fuzz/roles.cpp samples each role.
enum class Role {
  // Tensors that lead an operator.
  Tensor,
  Matrix,
  Batch,
  Stack,  // two or more dimensions
  Sparse,
  Mask,
  // Tensors that fit the first.
  Peer,
  PeerOrNumber,
  PeerMask,
  SameType,
  RightFactor,
  LinearWeight,
  NormWeight,
  Indices,
  GatherIndices,
  JoinList,
  StackList,
  // Dimensions of the first.
  Dim,
  OtherDim,
  NewDim,
  JoinDim,
  Dims,
  Permutation,
  // Sizes and positions.
  Position,
  Length,
  Step,
  Diagonal,
  Shifts,
  ShiftDims,
  NewShape,
  WiderShape,
  Repeats,
  Padding,
  TrailingShape,
  // Constants.
  Flag,
  Number,
  Positive,
  Negative,
  Exponent,
  Bound,
  ElementType,
  Approximation,
};

struct Param {
  Role role;
  // For arguments that ATen takes by keyword only.
  std::string_view keyword{};
  // May be left out, with the positional ones after it.
  bool optional = false;
};

// The dtypes of the first tensor that are worth trying.
enum class Domain { Any, Numeric, Float, Integral };

// What the judge must know about an operator's numbers; docs/judge.md has the reasons. With none, it is exact.
enum Trait : unsigned {
  kExact = 0,
  // Rounds its result once.
  kRounds = 1U << 0U,
  // Rounds inside, in an order and by a formula of the implementer's choice.
  kComposite = 1U << 1U,
  // Piecewise constant: the last bit of an operand can change the result entirely.
  kJumps = 1U << 2U,
  // Singular where an operand is zero.
  kPole = 1U << 3U,
  // Either zero may come out where +0 and -0 tie.
  kEitherZero = 1U << 4U,
  // Converts to a type that may not hold the value.
  kCasts = 1U << 5U,
  // The values are not specified at all.
  kUnspecified = 1U << 6U,
  // Eager's own kernels disagree on what a NaN or an infinity among the operands does.
  kFiniteOnly = 1U << 7U,
};

struct Operator {
  std::string_view name;
  // The public Python spelling; one that starts with a dot is a method of the first argument.
  std::string_view python;
  std::vector<Param> params;
  Domain domain = Domain::Any;
  unsigned traits = kExact;
  int results = 1;
};

// The operators that the generator uses. A graph may hold any other ATen operator too.
std::span<const Operator> catalogue();
const Operator* findOperator(std::string_view name);

// Cautious for an operator outside the catalogue. An in-place form has the traits of its twin.
unsigned traitsOf(const Node& node);
std::vector<std::string> traitNames(unsigned traits);

bool admits(Domain domain, DType dtype);

}  // namespace tensift
