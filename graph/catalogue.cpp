#include "graph/catalogue.h"

#include <algorithm>
#include <array>
#include <unordered_map>

namespace tensift {
namespace {

using enum Role;
using enum Domain;

constexpr Param maybe(Role role, std::string_view keyword = "") { return {role, keyword, true}; }

const std::vector<Param> kUnary{{Role::Tensor}};
const std::vector<Param> kBinary{{Role::Tensor}, {Peer}};
const std::vector<Param> kArithmetic{{Role::Tensor}, {PeerOrNumber}};
const std::vector<Param> kScaledSum{{Role::Tensor}, {PeerOrNumber}, maybe(Number, "alpha")};
const std::vector<Param> kAlongDim{{Role::Tensor}, {Dim}};
const std::vector<Param> kOverDim{{Role::Tensor}, {Dim}, maybe(Flag)};
const std::vector<Param> kOverDims{{Role::Tensor}, {Dims}, maybe(Flag)};
const std::vector<Param> kOverDimsOrAll{{Role::Tensor}, maybe(Dims), maybe(Flag)};
const std::vector<Param> kOverDimOrAll{{Role::Tensor}, maybe(Dim), maybe(Flag)};

const std::vector<Operator> kCatalogue{
    // Pointwise, one operand.
    {"abs", "torch.abs", kUnary, Numeric},
    {"neg", "torch.neg", kUnary, Numeric},
    {"sign", "torch.sign", kUnary, Numeric, kJumps | kEitherZero},
    {"floor", "torch.floor", kUnary, Numeric, kJumps},
    {"ceil", "torch.ceil", kUnary, Numeric, kJumps},
    {"trunc", "torch.trunc", kUnary, Numeric, kJumps},
    {"round", "torch.round", kUnary, Numeric, kJumps},
    {"square", "torch.square", kUnary, Numeric, kRounds},
    {"reciprocal", "torch.reciprocal", kUnary, Any, kRounds | kPole},
    {"sqrt", "torch.sqrt", kUnary, Any, kRounds | kPole},
    {"rsqrt", "torch.rsqrt", kUnary, Any, kComposite | kPole},
    {"exp", "torch.exp", kUnary, Any, kRounds},
    {"expm1", "torch.expm1", kUnary, Any, kComposite},
    {"log", "torch.log", kUnary, Any, kRounds | kPole},
    {"log2", "torch.log2", kUnary, Any, kRounds | kPole},
    {"log1p", "torch.log1p", kUnary, Any, kRounds},
    {"sin", "torch.sin", kUnary, Any, kRounds},
    {"cos", "torch.cos", kUnary, Any, kRounds},
    {"atan", "torch.atan", kUnary, Any, kRounds},
    {"tanh", "torch.tanh", kUnary, Any, kComposite},
    {"erf", "torch.erf", kUnary, Any, kComposite},
    {"isnan", "torch.isnan", kUnary, Any, kJumps},
    {"isinf", "torch.isinf", kUnary, Any, kJumps},
    {"logical_not", "torch.logical_not", kUnary, Any, kJumps},
    {"bitwise_not", "torch.bitwise_not", kUnary, Integral},
    {"nan_to_num", "torch.nan_to_num", {{Role::Tensor}, maybe(Bound), maybe(Bound), maybe(Bound)}, Any},
    {"clamp", "torch.clamp", {{Role::Tensor}, {Bound}, maybe(Bound)}, Numeric, kEitherZero},
    {"to", ".to", {{Role::Tensor}, {ElementType}}, Any, kRounds | kCasts},

    // Activations.
    {"relu", "torch.relu", kUnary, Numeric, kEitherZero},
    {"sigmoid", "torch.sigmoid", kUnary, Any, kComposite},
    {"silu", "F.silu", kUnary, Float, kComposite},
    {"hardswish", "F.hardswish", kUnary, Float, kComposite},
    {"hardsigmoid", "F.hardsigmoid", kUnary, Float, kComposite},
    {"hardtanh", "F.hardtanh", {{Role::Tensor}, maybe(Negative), maybe(Positive)}, Float, kEitherZero},
    {"leaky_relu", "F.leaky_relu", {{Role::Tensor}, maybe(Number)}, Float, kRounds | kEitherZero},
    {"elu", "F.elu", {{Role::Tensor}, maybe(Positive)}, Float, kComposite},
    {"gelu", "F.gelu", {{Role::Tensor}, maybe(Approximation, "approximate")}, Float, kComposite},
    {"softplus", "F.softplus", {{Role::Tensor}, maybe(Positive)}, Float, kComposite},

    // Pointwise, several operands.
    {"add", "torch.add", kScaledSum, Any, kRounds},
    {"sub", "torch.sub", kScaledSum, Numeric, kRounds},
    {"mul", "torch.mul", kArithmetic, Any, kRounds},
    {"div", "torch.div", kArithmetic, Any, kRounds | kPole},
    {"pow", "torch.pow", {{Role::Tensor}, {Exponent}}, Numeric, kComposite | kPole},
    {"maximum", "torch.maximum", kBinary, Any, kEitherZero},
    {"minimum", "torch.minimum", kBinary, Any, kEitherZero},
    {"eq", "torch.eq", kArithmetic, Any, kJumps},
    {"ne", "torch.ne", kArithmetic, Any, kJumps},
    {"lt", "torch.lt", kArithmetic, Any, kJumps},
    {"le", "torch.le", kArithmetic, Any, kJumps},
    {"gt", "torch.gt", kArithmetic, Any, kJumps},
    {"ge", "torch.ge", kArithmetic, Any, kJumps},
    {"logical_and", "torch.logical_and", kBinary, Any, kJumps},
    {"logical_or", "torch.logical_or", kBinary, Any, kJumps},
    {"logical_xor", "torch.logical_xor", kBinary, Any, kJumps},
    {"bitwise_and", "torch.bitwise_and", kBinary, Integral},
    {"bitwise_or", "torch.bitwise_or", kBinary, Integral},
    {"bitwise_xor", "torch.bitwise_xor", kBinary, Integral},
    {"where", "torch.where", {{Mask}, {Peer}, {PeerOrNumber}}},
    {"masked_fill", ".masked_fill", {{Role::Tensor}, {PeerMask}, {Number}}},

    // Reductions and scans.
    {"sum", "torch.sum", kOverDimsOrAll, Any, kComposite},
    {"mean", "torch.mean", kOverDimsOrAll, Float, kComposite},
    {"prod", "torch.prod", kOverDimOrAll, Any, kComposite},
    {"amax", "torch.amax", kOverDimsOrAll, Any, kEitherZero},
    {"amin", "torch.amin", kOverDimsOrAll, Any, kEitherZero},
    {"argmax", "torch.argmax", kOverDimOrAll, Numeric, kJumps},
    {"argmin", "torch.argmin", kOverDimOrAll, Numeric, kJumps},
    {"any", "torch.any", kOverDimOrAll, Any, kJumps},
    {"all", "torch.all", kOverDimOrAll, Any, kJumps},
    {"aminmax", "torch.aminmax", {{Role::Tensor}, maybe(Dim, "dim")}, Any, kEitherZero, 2},
    {"var", "torch.var", {{Role::Tensor}, {Dims}, maybe(Flag), maybe(Flag)}, Float, kComposite},
    {"logsumexp", "torch.logsumexp", kOverDims, Float, kComposite},
    {"cumsum", "torch.cumsum", kAlongDim, Any, kComposite},
    {"cumprod", "torch.cumprod", kAlongDim, Any, kComposite},
    {"softmax", "torch.softmax", kAlongDim, Float, kComposite},
    {"log_softmax", "torch.log_softmax", kAlongDim, Float, kComposite},
    {"layer_norm",
     "F.layer_norm",
     {{Role::Tensor}, {TrailingShape}, maybe(NormWeight), maybe(NormWeight)},
     Float,
     kComposite},

    // Views and data movement.
    {"permute", ".permute", {{Role::Tensor}, {Permutation}}},
    {"transpose", ".transpose", {{Role::Tensor}, {Dim}, {Dim}}},
    {"reshape", ".reshape", {{Role::Tensor}, {NewShape}}},
    {"flatten", ".flatten", {{Role::Tensor}, maybe(Dim)}},
    {"squeeze", ".squeeze", {{Role::Tensor}, maybe(Dim)}},
    {"unsqueeze", ".unsqueeze", {{Role::Tensor}, {NewDim}}},
    {"expand", ".expand", {{Role::Tensor}, {WiderShape}}},
    {"narrow", ".narrow", {{Role::Tensor}, {Dim}, {Role::Position}, {Length}}},
    {"select", ".select", {{Role::Tensor}, {Dim}, {Role::Position}}},
    {"slice", "torch.ops.aten.slice", {{Role::Tensor}, {Dim}, {Role::Position}, maybe(Length), maybe(Step)}},
    {"unfold", ".unfold", {{Role::Tensor}, {Dim}, {Length}, {Step}}},
    {"diagonal", ".diagonal", {{Stack}, {Diagonal}, {Dim}, {OtherDim}}},
    {"flip", "torch.flip", {{Role::Tensor}, {Dims}}},
    {"roll", "torch.roll", {{Role::Tensor}, {Shifts}, maybe(ShiftDims)}},
    {"repeat", ".repeat", {{Role::Tensor}, {Repeats}}},
    {"cat", "torch.cat", {{JoinList}, {JoinDim}}},
    {"stack", "torch.stack", {{StackList}, maybe(NewDim)}},
    {"constant_pad_nd", "torch.constant_pad_nd", {{Role::Tensor}, {Padding}, maybe(Number)}},
    {"tril", "torch.tril", {{Stack}, maybe(Diagonal)}},
    {"triu", "torch.triu", {{Stack}, maybe(Diagonal)}},
    {"clone", ".clone", kUnary},
    {"contiguous", ".contiguous", kUnary},
    {"zeros_like", "torch.zeros_like", kUnary},
    {"ones_like", "torch.ones_like", kUnary},
    {"full_like", "torch.full_like", {{Role::Tensor}, {Number}}},

    // Indexing.
    {"index_select", "torch.index_select", {{Role::Tensor}, {Dim}, {Indices}}},
    {"index_fill", ".index_fill", {{Role::Tensor}, {Dim}, {Indices}, {Number}}},
    {"gather", "torch.gather", {{Role::Tensor}, {Dim}, {GatherIndices}}},

    // Products.
    {"mm", "torch.mm", {{Matrix}, {RightFactor}}, Numeric, kComposite},
    {"bmm", "torch.bmm", {{Batch}, {RightFactor}}, Numeric, kComposite},
    {"matmul", "torch.matmul", {{Role::Tensor}, {RightFactor}}, Numeric, kComposite},
    {"linear", "F.linear", {{Role::Tensor}, {LinearWeight}}, Float, kComposite},
    {"scaled_dot_product_attention",
     "F.scaled_dot_product_attention",
     {{Stack}, {SameType}, {SameType}, maybe(Flag, "is_causal"), maybe(Positive, "scale")},
     Float,
     kComposite | kFiniteOnly},

    // Sparse.
    {"to_sparse", ".to_sparse", {{Matrix}}, Float, kEitherZero},
    {"_sparse_mm", "torch.sparse.mm", {{Sparse}, {RightFactor}}, Float, kComposite},
    {"to_dense", ".to_dense", {{Sparse}}, Any, kEitherZero},
};

constexpr auto kTraitNames = std::to_array<std::pair<Trait, std::string_view>>({
    {kRounds, "rounds"},
    {kComposite, "composite"},
    {kJumps, "jumps"},
    {kPole, "pole"},
    {kEitherZero, "either-zero"},
    {kCasts, "casts"},
    {kUnspecified, "unspecified"},
    {kFiniteOnly, "finite-only"},
});

}  // namespace

std::span<const Operator> catalogue() { return kCatalogue; }

const Operator* findOperator(std::string_view name) {
  static const auto kByName = [] {
    std::unordered_map<std::string_view, const Operator*> index;
    for (const Operator& row : kCatalogue) index[row.name] = &row;
    return index;
  }();
  const auto found = kByName.find(name);
  return found == kByName.end() ? nullptr : found->second;
}

unsigned traitsOf(const Node& node) {
  std::string_view name = node.baseName();
  if (name.ends_with('_')) name.remove_suffix(1);
  // With ATen's `alpha`, a sum has a product inside, which may or may not be rounded on its own.
  const bool isScaled = std::ranges::count(node.args, "alpha", &NamedArg::keyword) > 0;
  if (const Operator* row = findOperator(name)) return row->traits | (isScaled ? kComposite : kExact);
  // ATen names all that hands out uninitialised memory this way.
  if (name.starts_with("empty") || name.starts_with("new_empty") || name.starts_with("resize")) return kUnspecified;
  return kComposite | kPole | kCasts;
}

std::vector<std::string> traitNames(unsigned traits) {
  std::vector<std::string> names;
  for (const auto& [trait, name] : kTraitNames) {
    if ((traits & trait) != 0) names.emplace_back(name);
  }
  return names;
}

bool admits(Domain domain, DType dtype) {
  switch (domain) {
    case Any: return true;
    case Numeric: return dtype != DType::Bool;
    case Float: return isFloat(dtype);
    case Integral: return !isFloat(dtype);
  }
  return false;
}

}  // namespace tensift
