#include "compiler/rules/autocast.h"

#include "compiler/rules/call.h"

namespace tensift::compiler {
namespace {

// Of the operators that have a rule. Their in-place and out= forms are left alone.
constexpr auto kLowered =
    std::to_array<std::string_view>({"mm", "bmm", "matmul", "addmm", "addbmm", "baddbmm", "linear", "linalg_vecdot",
                                     "scaled_dot_product_attention", "conv1d", "conv2d", "conv3d", "prelu"});
constexpr auto kInFloat32 = std::to_array<std::string_view>(
    {"prod", "trace", "max_pool3d", "avg_pool3d", "reflection_pad1d", "reflection_pad2d", "replication_pad1d",
     "replication_pad2d", "replication_pad3d", "l1_loss", "mse_loss", "smooth_l1_loss", "huber_loss"});
// These call one of the above for some of their arguments only.
constexpr auto kMixed = std::to_array<std::string_view>({"inner", "pad"});

}  // namespace

std::optional<Scope> operandsUnderAutocast(const Node& node, const Scope& scope, DType low) {
  const auto isAmong = [&](const auto& names) { return std::ranges::count(names, node.baseName()) > 0; };
  declineIf(isAmong(kMixed), "autocast");
  forEachRef(node, [&](const Ref& ref) {
    // Autocast's own promotion, as in cat, takes it for the widest.
    const Value* operand = scope.find(ref.name);
    declineIf(operand != nullptr && isFloat8(operand->dtype()), "float8 and autocast");
  });
  if (node.mutates() || (!isAmong(kLowered) && !isAmong(kInFloat32))) return std::nullopt;
  const DType dtype = isAmong(kLowered) ? low : DType::F32;
  Scope cast;
  forEachRef(node, [&](const Ref& ref) {
    const Value* operand = scope.find(ref.name);
    if (operand == nullptr) return;
    const bool isEligible = isFloat(operand->dtype()) && operand->dtype() != DType::F64;
    cast.add(ref.name, isEligible ? operand->to(dtype) : *operand);
  });
  return cast;
}

}  // namespace tensift::compiler
