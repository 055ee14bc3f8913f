#include "compiler/rules/promotion.h"

#include <array>
#include <optional>

namespace tensift::compiler {

DType promote(DType a, DType b) {
  if (a > b) std::swap(a, b);
  if (a == DType::U8 && b == DType::I8) return DType::I16;
  if (a == DType::F16 && b == DType::BF16) return DType::F32;
  return b;
}

DType resultType(const std::vector<Operand>& operands) {
  std::array<std::optional<DType>, 3> byStanding;
  for (const auto& [value, isNumber] : operands) {
    const DType dtype = isNumber && isFloat(value.dtype()) ? DType::F32 : value.dtype();
    auto& slot = byStanding[isNumber ? 2 : static_cast<int>(value.rank() == 0)];
    slot = promote(slot.value_or(dtype), dtype);
  }
  std::optional<DType> result;
  for (const auto& dtype : byStanding) {
    if (dtype && (!result || info(*dtype).category > info(*result).category)) result = dtype;
  }
  return *result;
}

}  // namespace tensift::compiler
