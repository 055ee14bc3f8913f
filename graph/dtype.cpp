#include "graph/dtype.h"

#include <algorithm>
#include <array>
#include <cfloat>
#include <cmath>

namespace tensift {
namespace {

constexpr auto kDTypes = std::to_array<DTypeInfo>({
    {DType::Bool, "bool", "bool", Category::Bool, 8, 0, 1},
    {DType::U8, "u8", "uint8", Category::Integer, 8, 0, 255},
    {DType::I8, "i8", "int8", Category::Integer, 8, -128, 127},
    {DType::I16, "i16", "int16", Category::Integer, 16, -32768, 32767},
    {DType::I32, "i32", "int32", Category::Integer, 32, -0x1p31, 0x1p31 - 1},
    {DType::I64, "i64", "int64", Category::Integer, 64, -0x1p63, 0x1p63},
    {DType::F16, "f16", "float16", Category::Float, 16, -65504, 65504, 11, -14},
    {DType::BF16, "bf16", "bfloat16", Category::Float, 16, -0x1.fep127, 0x1.fep127, 8, -126},
    {DType::F32, "f32", "float32", Category::Float, 32, -FLT_MAX, FLT_MAX, 24, -126},
    {DType::F64, "f64", "float64", Category::Float, 64, -DBL_MAX, DBL_MAX, 53, -1022},
});

}  // namespace

std::span<const DTypeInfo> allDTypes() { return kDTypes; }

const DTypeInfo& info(DType dtype) { return kDTypes[static_cast<size_t>(dtype)]; }

std::optional<DType> parseDType(std::string_view name) {
  if (name.starts_with("torch.")) name.remove_prefix(6);
  for (const DTypeInfo& row : kDTypes) {
    if (name == row.name || name == row.torchName) return row.dtype;
  }
  return std::nullopt;
}

double lastPlace(DType dtype, double value) {
  const DTypeInfo& type = info(dtype);
  return std::ldexp(1.0, std::max(std::ilogb(value), type.minExponent) - type.precision + 1);
}

double roundTo(DType dtype, double value) {
  if (dtype == DType::F32) return static_cast<float>(value);
  if (dtype == DType::F64 || !std::isfinite(value)) return value;
  const double step = lastPlace(dtype, value);
  const double rounded = std::nearbyint(value / step) * step;
  return std::abs(rounded) > info(dtype).highest ? std::copysign(INFINITY, value) : rounded;
}

}  // namespace tensift
