#pragma once

#include <string_view>

// The vocabulary in which a catalogue row describes its arguments. fuzz/generate/roles.cpp samples them.
//
// A shape is a pattern, as in einsum. The primary operand, which is the operator's first tensor, binds the letters in
// its own. Below, P is its shape.
//
//   i, j, ...  an extent, the same wherever the letter recurs    2, 3, ...  that extent
//   r, s, t    a small one, as of a window                       g          a divisor of c
//   *          the dimensions of P that no letter names          ~          a shape that broadcasts to P
//   D          the extent along the operator's dimension         L          a length within D
//   @x         P with x in place of D                            -          P without D
//   T          some of the last dimensions of P                  N          the element count of P
//   M          the lesser of the last two extents of P           B          P without its last two
//   a|b        either pattern
namespace tensift {

enum class Role {
  // One of the pattern's shape; several, with commas between their patterns; one that broadcasts against the primary
  // operand.
  Tensor,
  Tensors,
  Peer,
  // Lists that start with the primary operand: its equals but for D, and its equals.
  JoinList,
  StackList,
  // One index tensor, mask or none for each of the primary operand's first dimensions.
  IndexList,
  // The weights of a convolution over the primary operand's channels c. They bind o and g.
  Filter,
  TransposedFilter,
  // The operator's dimension; one that is not; a place for a new one; some; all.
  Dim,
  OtherDim,
  NewDim,
  Dims,
  Permutation,
  // The pattern as one integer, and as a list.
  Size,
  Sizes,
  // An index within D; lengths that add up to D; lengths whose product is D.
  Position,
  Sections,
  Factors,
  Shifts,
  ShiftDims,
  NewShape,
  WiderShape,
  Repeats,
  Padding,
  // For the list of sizes before it, staying inside the primary operand.
  Strides,
  // Any Python number; one of those listed; a list of `count` of those.
  Number,
  Choice,
  Choices,
  ElementType,
};

// What a tensor holds. For the primary operand, this only guides the making of a new input, unless it is Mask or
// Sparse.
enum class Content {
  // Anything, mostly of the primary operand's dtype.
  Like,
  Positive,
  Probability,
  Sign,
  Ascending,
  PositiveDefinite,
  Mask,
  Sparse,
  // Below `bound`; the same, and none twice along D.
  Index,
  DistinctIndex,
};

struct Param {
  Role role;
  // The pattern, or the choices as they are written in a graph.
  std::string_view text{};
  Content content = Content::Like;
  // A letter of the patterns.
  char bound = 'D';
  int count = 1;
  // For arguments that are passed by keyword.
  std::string_view keyword{};
  // May be left out, with the positional ones after it.
  bool optional = false;
  bool mayBeNone = false;
  bool mayBeNumber = false;

  constexpr bool takesTensors() const { return role <= Role::TransposedFilter; }
};

namespace params {

constexpr Param tensor(std::string_view shape, Content content = Content::Like) {
  return {Role::Tensor, shape, content};
}
constexpr Param tensors(std::string_view shapes) { return {Role::Tensors, shapes}; }
constexpr Param index(std::string_view shape, char bound = 'D') { return {Role::Tensor, shape, Content::Index, bound}; }
constexpr Param distinct(std::string_view shape, char bound = 'D') {
  return {Role::Tensor, shape, Content::DistinctIndex, bound};
}
constexpr Param size(std::string_view letter) { return {Role::Size, letter}; }
constexpr Param sizes(std::string_view shape) { return {Role::Sizes, shape}; }
constexpr Param oneOf(std::string_view choices) { return {Role::Choice, choices}; }
constexpr Param several(int count, std::string_view choices) {
  return {.role = Role::Choices, .text = choices, .count = count};
}

constexpr Param named(std::string_view keyword, Param param) {
  param.keyword = keyword;
  return param;
}
constexpr Param maybe(Param param) {
  param.optional = true;
  return param;
}
constexpr Param maybe(std::string_view keyword, Param param) { return maybe(named(keyword, param)); }
constexpr Param orNone(Param param) {
  param.mayBeNone = true;
  return param;
}
constexpr Param orNumber(Param param) {
  param.mayBeNumber = true;
  return param;
}

inline constexpr Param kSelf = tensor("*");
inline constexpr Param kMatrix = tensor("ij");
inline constexpr Param kMatrices = tensor("*ij");
inline constexpr Param kSquares = tensor("*nn");
inline constexpr Param kPeer{Role::Peer};
inline constexpr Param kPeerOrNumber = orNumber(kPeer);
inline constexpr Param kDim{Role::Dim};
inline constexpr Param kOtherDim{Role::OtherDim};
inline constexpr Param kDims{Role::Dims};
inline constexpr Param kNumber{Role::Number};
inline constexpr Param kDType{Role::ElementType};
inline constexpr Param kFlag = oneOf("true, false");
inline constexpr Param kPositive = oneOf("0.1, 0.5, 1.0, 2.0");
inline constexpr Param kProbability = oneOf("0.0, 0.1, 0.5, 1.0");
inline constexpr Param kStep = oneOf("1, 2, 3");
inline constexpr Param kDiagonal = oneOf("-2, -1, 0, 0, 1, 2");
inline constexpr Param kMemoryFormat =
    oneOf("torch.contiguous_format, torch.preserve_format, torch.channels_last, torch.channels_last_3d");

}  // namespace params
}  // namespace tensift
