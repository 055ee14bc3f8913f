#include "graph/ops/catalogue_rows.h"

namespace tensift {
namespace {

using enum Domain;
using enum Content;
using namespace params;

constexpr Param kBeta = maybe("beta", kNumber);
constexpr Param kAlpha = maybe("alpha", kNumber);
constexpr Param kDefinite = tensor("*nn", PositiveDefinite);
constexpr Param kScaling = maybe("norm", oneOf("'backward', 'forward', 'ortho'"));
const std::vector<Param> kAlongOneDim{kSelf, orNone(size("k")), kDim, kScaling};
const std::vector<Param> kAlongTwoDims{kMatrices, maybe(sizes("kl")), kScaling};
const std::vector<Param> kAlongSomeDims{tensor("*i"), maybe("dim", kDims), kScaling};
// A library may skip a zero factor, and with it a NaN.
constexpr unsigned kSums = kComposite | kFiniteOnly;
constexpr unsigned kDecomposes = kSums | kLapack;
constexpr unsigned kSolves = kDecomposes | kPole;

// clang-format off
const std::vector<Operator> kProductRows{
    {"mm", kTorch, {kMatrix, tensor("jk")}, Numeric, kAlgebraic},
    {"bmm", kTorch, {tensor("bij"), tensor("bjk")}, Numeric, kAlgebraic},
    {"matmul", kTorch, {tensor("*j"), tensor("jk|j|Bjk")}, Numeric, kAlgebraic},
    {"mv", kTorch, {kMatrix, tensor("j")}, Numeric, kAlgebraic},
    {"dot", kTorch, {tensor("i"), tensor("i")}, Numeric, kAlgebraic},
    {"vdot", kTorch, {tensor("i"), tensor("i")}, Numeric, kAlgebraic},
    {"inner", kTorch, {tensor("*j"), tensor("kj|j")}, Numeric, kAlgebraic},
    {"outer", kTorch, {tensor("i"), tensor("j")}, Any, kRounds},
    {"kron", kTorch, {kMatrix, tensor("rs")}, Any, kRounds},
    {"addmm", kTorch, {tensor("ik|k"), tensor("ij"), tensor("jk"), kBeta, kAlpha}, Numeric, kAlgebraic},
    {"addmv", kTorch, {tensor("i"), kMatrix, tensor("j"), kBeta, kAlpha}, Numeric, kAlgebraic},
    {"addr", kTorch, {kMatrix, tensor("i"), tensor("j"), kBeta, kAlpha}, Any, kAlgebraic},
    {"addbmm", kTorch, {tensor("ik"), tensor("bij"), tensor("bjk"), kBeta, kAlpha}, Numeric, kAlgebraic},
    {"baddbmm", kTorch, {tensor("bik|k"), tensor("bij"), tensor("bjk"), kBeta, kAlpha}, Numeric, kAlgebraic},
    {"_int_mm", kTorch, {kMatrix, tensor("jk")}, Integral},
    {"linear", kFunctional, {tensor("*j"), tensor("kj"), maybe(tensor("k"))}, Float, kAlgebraic},
    {"bilinear", kFunctional, {tensor("*i"), tensor("*j"), tensor("kij"), maybe(tensor("k"))}, Float, kSums},
    {"einsum", kTorch, {oneOf("'bij,bjk->bik', 'bij,bjk->ki', 'bij,bjk->bjk', 'bij,bjk'"), tensors("bij,bjk")}, Numeric,
     kSums},
    {"tensordot", kAten, {tensor("*ij"), tensor("ijk"), oneOf("[-2, -1]"), oneOf("[0, 1]")}, Numeric, kAlgebraic},
    {"linalg_multi_dot", kTorch, {tensors("ij,jk,kl")}, Numeric, kSums},
    {"linalg_vecdot", kTorch, {kSelf, tensor("*"), maybe("dim", kDim)}, Float, kAlgebraic},
    {"linalg_cross", kTorch, {tensor("*3"), tensor("*3")}, Numeric, kAlgebraic},
    {"scaled_dot_product_attention", kFunctional, {tensor("*le"), tensor("*ke"), tensor("*ke|*kv"),
     maybe("attn_mask", orNone(tensor("lk", Mask))), maybe("is_causal", kFlag), maybe("scale", kPositive)}, Float,
     kSums | kPairsKeys},
};

const std::vector<Operator> kLinalgRows{
    {"linalg_inv", kTorch, {kSquares}, Float, kSolves},
    {"linalg_inv_ex", kTorch, {kSquares}, Float, kSolves},
    {"linalg_pinv", kTorch, {kMatrices}, Float, kSolves},
    {"linalg_det", kTorch, {kSquares}, Float, kSolves},
    {"linalg_slogdet", kTorch, {kSquares}, Float, kSolves | kJumps},
    {"logdet", kTorch, {kDefinite}, Float, kSolves},
    {"linalg_solve", kTorch, {kSquares, tensor("*nk")}, Float, kSolves},
    {"linalg_solve_triangular", kTorch, {kSquares, tensor("*nk"), named("upper", kFlag), maybe("unitriangular", kFlag)},
     Float, kSolves},
    {"linalg_cholesky", kTorch, {kDefinite, maybe("upper", kFlag)}, Float, kSolves},
    {"cholesky_solve", kTorch, {tensor("*nk"), kSquares, maybe(kFlag)}, Float, kSolves},
    {"cholesky_inverse", kTorch, {kSquares, maybe(kFlag)}, Float, kSolves},
    {"linalg_lu", kTorch, {kMatrices}, Float, kSolves | kJumps},
    {"linalg_lu_factor", kTorch, {kMatrices}, Float, kSolves | kJumps},
    {"linalg_qr", kTorch, {kMatrices, maybe(oneOf("'reduced', 'complete'"))}, Float, kSolves},
    {"linalg_householder_product", kTorch, {kSquares, tensor("*n")}, Float, kDecomposes},
    {"linalg_svdvals", kTorch, {kMatrices}, Float, kDecomposes},
    {"linalg_eigvalsh", kTorch, {kSquares, maybe(oneOf("'L', 'U'"))}, Float, kDecomposes},
    {"linalg_matrix_exp", kTorch, {kSquares}, Float, kDecomposes},
    {"linalg_matrix_power", kTorch, {kSquares, oneOf("0, 1, 2, 3, 5, -1")}, Numeric, kSolves},
    {"linalg_matrix_norm", kTorch, {kMatrices, maybe(oneOf("'fro', 'nuc', 1, -1, 2, inf"))}, Float, kDecomposes},
    {"linalg_matrix_rank", kTorch, {kMatrices}, Float, kDecomposes | kJumps},
    {"linalg_vander", kTorch, {tensor("*i"), maybe("N", oneOf("2, 3, 4"))}, Numeric, kAlgebraic},
    {"cov", kTorch, {kMatrix, maybe("correction", oneOf("0, 1"))}, Float, kSums},
};

const std::vector<Operator> kFourierRows{
    {"fft_fft", kTorch, kAlongOneDim, Any, kSums},
    {"fft_ifft", kTorch, kAlongOneDim, Any, kSums},
    {"fft_rfft", kTorch, kAlongOneDim, Any, kSums},
    {"fft_irfft", kTorch, kAlongOneDim, Any, kSums},
    {"fft_hfft", kTorch, kAlongOneDim, Any, kSums},
    {"fft_ihfft", kTorch, kAlongOneDim, Any, kSums},
    {"fft_fft2", kTorch, kAlongTwoDims, Any, kSums},
    {"fft_ifft2", kTorch, kAlongTwoDims, Any, kSums},
    {"fft_rfft2", kTorch, kAlongTwoDims, Any, kSums},
    {"fft_irfft2", kTorch, kAlongTwoDims, Any, kSums},
    {"fft_fftn", kTorch, kAlongSomeDims, Any, kSums},
    {"fft_rfftn", kTorch, kAlongSomeDims, Any, kSums},
    {"fft_fftshift", kTorch, {tensor("*i"), maybe(kDims)}},
    {"fft_ifftshift", kTorch, {tensor("*i"), maybe(kDims)}},
    {"fft_fftfreq", kTorch, {size("D"), maybe(kPositive)}, Any, kComposite},
};
// clang-format on

}  // namespace

std::vector<Family> algebraFamilies() {
  return {{"product", kProductRows}, {"linalg", kLinalgRows}, {"fft", kFourierRows}};
}

}  // namespace tensift
