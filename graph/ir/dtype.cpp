#include "graph/ir/dtype.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cfloat>
#include <cmath>
#include <cstdint>

namespace tensift {
namespace {

constexpr auto kDTypes = std::to_array<DTypeInfo>({
    {DType::Bool, "bool", "bool", Category::Bool, 8, 0, 1},
    {DType::U8, "u8", "uint8", Category::Integer, 8, 0, 255},
    {DType::I8, "i8", "int8", Category::Integer, 8, -128, 127},
    {DType::I16, "i16", "int16", Category::Integer, 16, -32768, 32767},
    {DType::I32, "i32", "int32", Category::Integer, 32, -0x1p31, 0x1p31 - 1},
    {DType::I64, "i64", "int64", Category::Integer, 64, -0x1p63, 0x1p63},
    {DType::U16, "u16", "uint16", Category::Integer, 16, 0, 65535},
    {DType::U32, "u32", "uint32", Category::Integer, 32, 0, 0x1p32 - 1},
    {DType::U64, "u64", "uint64", Category::Integer, 64, 0, 0x1p64},
    {DType::F16, "f16", "float16", Category::Float, 16, -65504, 65504, 11, -14},
    {DType::BF16, "bf16", "bfloat16", Category::Float, 16, -0x1.fep127, 0x1.fep127, 8, -126},
    {DType::F32, "f32", "float32", Category::Float, 32, -FLT_MAX, FLT_MAX, 24, -126},
    {DType::F64, "f64", "float64", Category::Float, 64, -DBL_MAX, DBL_MAX, 53, -1022},
    {DType::F8E4M3, "f8e4m3", "float8_e4m3fn", Category::Float, 8, -448, 448, 4, -6},
    {DType::F8E5M2, "f8e5m2", "float8_e5m2", Category::Float, 8, -57344, 57344, 3, -14},
    {DType::C32, "c32", "complex32", Category::Complex, 16, -65504, 65504, 11, -14},
    {DType::C64, "c64", "complex64", Category::Complex, 32, -FLT_MAX, FLT_MAX, 24, -126},
    {DType::C128, "c128", "complex128", Category::Complex, 64, -DBL_MAX, DBL_MAX, 53, -1022},
});

// For the exponents of normal doubles.
double powerOfTwo(int exponent) { return std::bit_cast<double>(static_cast<uint64_t>(exponent + 1023) << 52U); }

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
  const int exponent = static_cast<int>((std::bit_cast<uint64_t>(value) >> 52U) & 0x7ffU) - 1023;
  return powerOfTwo(std::max(exponent, type.minExponent)) * powerOfTwo(1 - type.precision);
}

double roundTo(DType dtype, double value) {
  if (dtype == DType::F32) return static_cast<float>(value);
  if (info(dtype).bits == 64 || std::isnan(value)) return value;
  // In the sum, a double's last place is this type's. Where that overflows, a NaN leads to the last line.
  const double shift = 0x1.8p52 * lastPlace(dtype, value);
  const double rounded = std::copysign((value + shift) - shift, value);
  if (std::abs(rounded) <= info(dtype).highest) return rounded;
  return dtype == DType::F8E4M3 ? NAN : std::copysign(INFINITY, value);
}

}  // namespace tensift
