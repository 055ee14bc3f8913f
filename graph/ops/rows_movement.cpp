#include "graph/ops/catalogue_rows.h"

namespace tensift {
namespace {

using enum Domain;
using enum Content;
using namespace params;

const std::vector<Param> kUnary{kSelf};
const std::vector<Param> kReshape{kSelf, {Role::NewShape}};
const std::vector<Param> kPermute{kSelf, {Role::Permutation}};
const std::vector<Param> kExpand{kSelf, {Role::WiderShape}};
const std::vector<Param> kUnsqueeze{kSelf, {Role::NewDim}};
const std::vector<Param> kNarrow{kSelf, kDim, {Role::Position}, size("L")};
const std::vector<Param> kUnfold{kSelf, kDim, size("L"), kStep};
const std::vector<Param> kDiagonals{kMatrices, kDiagonal, kDim, kOtherDim};
const std::vector<Param> kStacked{{Role::StackList}};
const std::vector<Param> kLike{kSelf, maybe("dtype", kDType), maybe("memory_format", kMemoryFormat)};
const std::vector<Param> kShaped{sizes("~"), maybe("dtype", kDType)};
const std::vector<Param> kNew{kSelf, sizes("~"), maybe("dtype", kDType)};
const std::vector<Param> kWindow{size("k"), maybe(kFlag)};
const std::vector<Param> kTriangle{size("i"), size("j"), maybe(kDiagonal)};
const std::vector<Param> kSparseBlocks{kMatrix, several(2, "1, 2, 3")};
constexpr Param kSparse = tensor("*", Sparse);
constexpr Param kCombine = oneOf("'sum', 'prod', 'mean', 'amax', 'amin'");

// clang-format off
const std::vector<Operator> kViewRows{
    {"view", kMethod, kReshape},
    {"reshape", kMethod, kReshape},
    {"_unsafe_view", kAten, kReshape, Any, kHidesAlias},
    {"flatten", kMethod, {kSelf, maybe(kDim)}},
    {"unflatten", kMethod, {kSelf, kDim, {Role::Factors}}},
    {"ravel", kMethod, kUnary},
    {"permute", kMethod, kPermute},
    {"transpose", kMethod, {kSelf, kDim, kOtherDim}},
    {"t", kMethod, {kMatrix}},
    {"adjoint", kMethod, {kMatrices}},
    {"movedim", kMethod, {kSelf, kDim, kOtherDim}},
    {"squeeze", kMethod, {kSelf, maybe(kDim)}},
    {"unsqueeze", kMethod, kUnsqueeze},
    {"atleast_2d", kTorch, kUnary},
    {"expand", kMethod, kExpand},
    {"expand_as", kMethod, {kSelf, tensor("k*")}},
    {"broadcast_tensors", kAten, {tensors("*,~")}, Any, kExact, kReturnsList},
    {"narrow", kMethod, kNarrow},
    {"select", kMethod, {kSelf, kDim, {Role::Position}}},
    {"slice", kAten, {kSelf, kDim, orNone({Role::Position}), maybe(orNone(size("L"))), maybe(kStep)}},
    {"unfold", kMethod, kUnfold},
    {"diagonal", kMethod, kDiagonals},
    {"as_strided", kMethod, {kSelf, sizes("rs"), {Role::Strides}}, Any, kReadsStorage},
    {"split", kMethod, {kSelf, size("L"), kDim}, Any, kExact, kReturnsList},
    {"split_with_sizes", kMethod, {kSelf, {Role::Sections}, kDim}, Any, kExact, kReturnsList},
    {"tensor_split", kMethod, {kSelf, kStep, kDim}, Any, kExact, kReturnsList},
    {"chunk", kMethod, {kSelf, kStep, kDim}, Any, kExact, kReturnsList},
    {"unbind", kMethod, {kSelf, kDim}, Any, kExact, kReturnsList},
    {"alias", kAten, kUnary},
    {"detach", kMethod, kUnary},
    {"lift", kAten, kUnary, Any, kHidesAlias},
    {"set", kAten, {kSelf, tensor("*")}, Any, kHidesAlias},
    {"contiguous", kMethod, {kSelf, maybe("memory_format", kMemoryFormat)}},
};

const std::vector<Operator> kCopyRows{
    {"clone", kMethod, {kSelf, maybe("memory_format", kMemoryFormat)}},
    {"flip", kTorch, {kSelf, kDims}},
    {"roll", kTorch, {kSelf, {Role::Shifts}, maybe({Role::ShiftDims})}},
    {"rot90", kTorch, {kMatrices, maybe(oneOf("1, 2, 3, -1, 4"))}},
    {"repeat", kMethod, {kSelf, {Role::Repeats}}},
    {"tile", kTorch, {kSelf, {Role::Repeats}}},
    {"repeat_interleave", kTorch, {kSelf, kStep, maybe(kDim)}},
    {"cat", kTorch, {{Role::JoinList}, kDim}},
    {"stack", kTorch, {{Role::StackList}, maybe({Role::NewDim})}},
    {"hstack", kTorch, kStacked},
    {"vstack", kTorch, kStacked},
    {"dstack", kTorch, kStacked},
    {"column_stack", kTorch, kStacked},
    {"block_diag", kAten, {tensors("ij,kl")}},
    {"meshgrid", kAten, {tensors("i,j"), named("indexing", oneOf("'ij', 'xy'"))}, Any, kExact, kReturnsList},
    {"tril", kTorch, {kMatrices, maybe(kDiagonal)}},
    {"triu", kTorch, {kMatrices, maybe(kDiagonal)}},
    {"diag", kTorch, {kSelf, maybe(kDiagonal)}},
    {"diag_embed", kTorch, {tensor("*i"), maybe(kDiagonal)}},
    {"diagflat", kTorch, {kSelf, maybe(kDiagonal)}},
    {"pixel_shuffle", kFunctional, {tensor("*4hw"), oneOf("1, 2, 2")}},
    {"pixel_unshuffle", kFunctional, {tensor("*c46"), oneOf("1, 2, 2")}},
    {"channel_shuffle", kTorch, {tensor("ncl*"), size("g")}},
    {"view_copy", kTorch, {kSelf, kDType}, Numeric, kJumps | kReadsBits},
    {"permute_copy", kTorch, kPermute},
    {"expand_copy", kTorch, kExpand},
    {"squeeze_copy", kTorch, {kSelf, maybe(kDim)}},
    {"unsqueeze_copy", kTorch, kUnsqueeze},
    {"narrow_copy", kTorch, kNarrow},
    {"unfold_copy", kTorch, kUnfold},
    {"diagonal_copy", kTorch, kDiagonals},
};

const std::vector<Operator> kIndexingRows{
    {"index", kAten, {kSelf, {Role::IndexList}}},
    {"_unsafe_index", kAten, {kSelf, {Role::IndexList}}},
    {"index_put", kAten, {kSelf, {Role::IndexList}, tensor("~"), maybe(kFlag)}, Any, kAlgebraic | kScatters},
    {"index_select", kTorch, {kSelf, kDim, index("k")}},
    {"index_fill", kMethod, {kSelf, kDim, index("k"), orNumber(tensor(""))}},
    {"index_copy", kMethod, {kSelf, kDim, distinct("L"), tensor("@L")}, Any, kScatters},
    {"index_add", kMethod, {kSelf, kDim, index("k"), tensor("@k"), maybe("alpha", kNumber)}, Any, kAlgebraic},
    {"index_reduce", kMethod, {kSelf, kDim, index("k"), tensor("@k"), oneOf("'prod', 'mean', 'amax', 'amin'"),
     maybe("include_self", kFlag)}, Numeric, kAlgebraic},
    {"gather", kTorch, {kSelf, kDim, index("@k")}},
    {"take", kTorch, {kSelf, index("ij", 'N')}},
    {"take_along_dim", kTorch, {kSelf, index("@k"), kDim}},
    {"put", kMethod, {kSelf, distinct("r", 'N'), tensor("r"), maybe(kFlag)}, Any, kAlgebraic | kScatters},
    {"scatter", kMethod, {kSelf, kDim, distinct("@L"), orNumber(tensor("@L"))}, Any, kScatters},
    {"scatter_add", kMethod, {kSelf, kDim, index("@k"), tensor("@k")}, Any, kAlgebraic},
    {"scatter_reduce", kMethod, {kSelf, kDim, index("@k"), tensor("@k"), kCombine, maybe("include_self", kFlag)}, Any,
     kAlgebraic},
    {"select_scatter", kTorch, {kSelf, tensor("-"), kDim, {Role::Position}}},
    {"slice_scatter", kTorch, {kSelf, tensor("@L"), kDim, oneOf("0, none"), size("L")}},
    {"diagonal_scatter", kTorch, {kMatrices, tensor("*M"), oneOf("0"), oneOf("-2"), oneOf("-1")}},
    {"as_strided_scatter", kTorch, {kSelf, tensor("r"), sizes("r"), several(1, "1, 2")}, Any, kReadsStorage},
    {"masked_select", kTorch, {kSelf, tensor("~", Mask)}},
    {"masked_scatter", kMethod, {kSelf, tensor("~", Mask), tensor("N")}},
    {"nonzero", kTorch, kUnary, Any, kJumps},
    {"nonzero_static", kTorch, {kSelf, named("size", size("k"))}, Any, kJumps},
    {"one_hot", kFunctional, {index("*", '5'), oneOf("5, 8")}, Integral},
    {"embedding", kTorch, {kMatrix, index("kl", 'i'), maybe(oneOf("-1, 0"))}, Any},
};

const std::vector<Operator> kCreationRows{
    {"zeros", kTorch, kShaped},
    {"ones", kTorch, kShaped},
    {"full", kTorch, {sizes("~"), kNumber, maybe("dtype", kDType)}},
    {"scalar_tensor", kTorch, {kNumber, maybe("dtype", kDType)}},
    {"arange", kTorch, {oneOf("0, 0, 0, 1, -2, 0.5"), size("D"), maybe(oneOf("1, 1, 2, 0.5")), maybe("dtype", kDType)},
     Any, kRounds},
    {"linspace", kTorch, {kNumber, kNumber, size("D"), maybe("dtype", oneOf("f16, bf16, f32, f64"))}, Any, kComposite},
    {"logspace", kTorch, {oneOf("-1, 0, 0.5"), oneOf("0, 1, 2.0"), size("D"), maybe(oneOf("2.0, 10.0"))}, Any,
     kComposite},
    {"eye", kTorch, {size("D"), maybe(size("k")), maybe("dtype", kDType)}},
    {"tril_indices", kTorch, kTriangle},
    {"triu_indices", kTorch, kTriangle},
    {"hann_window", kTorch, kWindow, Any, kComposite},
    {"hamming_window", kTorch, kWindow, Any, kComposite},
    {"bartlett_window", kTorch, kWindow, Any, kComposite},
    {"blackman_window", kTorch, kWindow, Any, kComposite},
    {"zeros_like", kTorch, kLike},
    {"ones_like", kTorch, kLike},
    {"full_like", kTorch, {kSelf, kNumber, maybe("dtype", kDType)}},
    {"new_zeros", kMethod, kNew},
    {"new_ones", kMethod, kNew},
    {"new_full", kMethod, {kSelf, sizes("~"), kNumber}},
    {"fill", kTorch, {kSelf, kNumber}},
    {"zero", kAten, kUnary},
    {"empty_like", kTorch, kLike, Any, kUnspecified},
    {"new_empty", kMethod, kNew, Any, kUnspecified},
    {"empty", kTorch, kShaped, Any, kUnspecified},
};

const std::vector<Operator> kRandomRows{
    {"rand", kTorch, {sizes("~")}, Any, kRandom},
    {"randn", kTorch, {sizes("~")}, Any, kRandom},
    {"randint", kTorch, {oneOf("0, -3"), oneOf("1, 2, 100"), sizes("~")}, Any, kRandom},
    {"randperm", kTorch, {size("D")}, Any, kRandom},
    {"rand_like", kTorch, kUnary, Float, kRandom},
    {"randn_like", kTorch, kUnary, Float, kRandom},
    {"normal", kTorch, {kSelf, orNumber({Role::Peer, "", Positive})}, Float, kRandom | kComposite},
    {"bernoulli", kTorch, {tensor("*", Probability)}, Float, kRandom},
    {"dropout", kFunctional, {kSelf, kProbability, kFlag}, Float, kRandom | kAlgebraic},
};

const std::vector<Operator> kSparseRows{
    {"to_sparse", kMethod, {tensor("*i")}, Any, kJumps | kEitherZero},
    {"to_sparse_csr", kMethod, {kMatrix}, Any, kJumps | kEitherZero},
    {"to_sparse_csc", kMethod, {kMatrix}, Any, kJumps | kEitherZero},
    {"to_sparse_bsr", kMethod, kSparseBlocks, Any, kJumps | kEitherZero},
    {"to_sparse_bsc", kMethod, kSparseBlocks, Any, kJumps | kEitherZero},
    {"to_dense", kMethod, {kSparse}, Any, kEitherZero},
    {"coalesce", kMethod, {kSparse}},
    {"values", kMethod, {kSparse}},
    {"crow_indices", kMethod, {kSparse}},
    {"_sparse_mm", "torch.sparse.mm", {tensor("ij", Sparse), tensor("jk")}, Float, kComposite | kFiniteOnly},
    {"_sparse_sum", kAten, {kSparse, maybe(kDims)}, Float, kComposite},
};
// clang-format on

}  // namespace

std::vector<Family> movementFamilies() {
  return {{"view", kViewRows},         {"copy", kCopyRows},     {"indexing", kIndexingRows},
          {"creation", kCreationRows}, {"random", kRandomRows}, {"sparse", kSparseRows}};
}

}  // namespace tensift
