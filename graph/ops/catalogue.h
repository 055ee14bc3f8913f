#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "graph/ir/graph.h"
#include "graph/ops/params.h"

namespace tensift {

// The dtypes of the primary operand that are worth trying. Float takes in complex.
enum class Domain { Any, Numeric, Float, Integral, Complex };

// What the judge must know about an operator's numbers; docs/judge.md has the reasons. With none, it is exact.
enum Trait : unsigned {
  kExact = 0,
  // Rounds its result once.
  kRounds = 1U << 0U,
  // Rounds inside, in an order and by a formula of the implementer's choice.
  kComposite = 1U << 1U,
  // Not continuous: the last bit of an operand can change the result entirely.
  kJumps = 1U << 2U,
  // Singular somewhere.
  kPole = 1U << 3U,
  // Either zero may come out where +0 and -0 tie.
  kEitherZero = 1U << 4U,
  // Converts to a type that may not hold the value.
  kCasts = 1U << 5U,
  // Hands out uninitialised memory.
  kUnspecified = 1U << 6U,
  // Eager's own kernels disagree on what a NaN or an infinity among the operands does.
  kFiniteOnly = 1U << 7U,
  // Picks one of several equal elements.
  kTies = 1U << 8U,
  kRandom = 1U << 9U,
  // Where two indices meet, either write may win.
  kScatters = 1U << 10U,
  // Searches an operand that has to be sorted.
  kSearches = 1U << 11U,
  // Sees the bits of a float, and so the sign and payload of a NaN.
  kReadsBits = 1U << 12U,
  // Sees the memory behind its operand.
  kReadsStorage = 1U << 13U,
  // Returns an operand's memory although its schema says otherwise, so a compiler may take it for a copy.
  kHidesAlias = 1U << 14U,
  // With kComposite: it only adds and multiplies its operands, so small ones give a small error.
  kProportional = 1U << 15U,
  // Divides by a measure of its own operand, so an infinity there makes a NaN by any formula.
  kNormalizes = 1U << 16U,
  // Takes a remainder, which eager's vector kernels give as NaN, and its scalar ones exactly, if the quotient
  // overflows.
  kWraps = 1U << 17U,
  // With kTies: its only result is indices.
  kIndicesOnly = 1U << 18U,
  // With kTies: a NaN wins as the lowest element, where others take it for the highest.
  kNanLowest = 1U << 19U,
  // With kTies: a NaN has no rank, and is a case of its own.
  kNanUnranked = 1U << 20U,
  // With kTies: its answer depends on how many elements are equal.
  kCountsTies = 1U << 21U,
  // A running product, which may underflow to zero before it meets an infinity, or not, depending on the order.
  kMultiplies = 1U << 22U,
  // For a gradient LibTorch takes another routine of LAPACK's, and the two agree only to the norm of the matrix.
  kLapack = 1U << 23U,
  // Needs as many keys as values. Eager's fused kernels do not check that, and read past the shorter of the two.
  kPairsKeys = 1U << 24U,
  // Of a negative base it is a number at a whole exponent, and NaN right beside it.
  kWholeExponent = 1U << 25U,
  // Half of an exponential, which some kernels let overflow before they halve it.
  kOverflowsEarly = 1U << 26U,
};

// Where Python keeps an operator. A prefix such as linalg_ becomes a module of torch.
inline constexpr std::string_view kTorch = "torch.";
inline constexpr std::string_view kMethod = ".";
inline constexpr std::string_view kFunctional = "F.";
inline constexpr std::string_view kAten = "torch.ops.aten.";

struct Operator {
  std::string_view name;
  // One of the four above, or the whole spelling.
  std::string_view pythonNamespace;
  std::vector<Param> params;
  Domain domain = Domain::Any;
  unsigned traits = kExact;
  // Python returns a list, also of one tensor.
  bool returnsList = false;
  std::string_view family{};

  // The first parameter that takes tensors; null for an operator that creates one from nothing.
  const Param* primaryOperand() const;
  // One that starts with a dot is a method of the first argument.
  std::string python() const;
  bool isPointwise() const;
  // A reduction or a scan.
  bool accumulates() const;
};

// The operators that the generator uses. A graph may hold any other ATen operator too.
std::span<const Operator> catalogue();
// An in-place form or an overload has the row of its plain twin.
const Operator* findOperator(std::string_view name);

// By its row: it only takes a view, or in place changes what its operand is a view of.
bool onlyViews(const Node& node);

// What the row of the node says of one of its own arguments. Null if it says nothing.
const Param* paramOf(const Node& node, const NamedArg& argument);

// Cautious for an operator outside the catalogue.
unsigned traitsOf(const Node& node);
std::vector<std::string> traitNames(unsigned traits);

bool admits(Domain domain, DType dtype);

}  // namespace tensift
