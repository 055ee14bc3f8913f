#pragma once

#include <optional>
#include <span>
#include <string_view>

namespace tensift {

// clang-format off
enum class DType {
  Bool, U8, I8, I16, I32, I64, U16, U32, U64,
  F16, BF16, F32, F64, F8E4M3, F8E5M2,
  C32, C64, C128,
};
// clang-format on

// In the order of type promotion.
enum class Category { Bool, Integer, Float, Complex };

struct DTypeInfo {
  DType dtype;
  std::string_view name;
  std::string_view torchName;
  Category category;
  // These and what follows are those of one part of a complex number.
  int bits;
  double lowest;
  double highest;
  // Floats only: significant bits, and the exponent of the smallest normal number.
  int precision = 0;
  int minExponent = 0;
};

std::span<const DTypeInfo> allDTypes();
const DTypeInfo& info(DType dtype);
// Takes "f32", "float32" and "torch.float32".
std::optional<DType> parseDType(std::string_view name);

// Complex types count: their parts are floats.
inline bool isFloat(DType dtype) { return dtype >= DType::F16; }
inline bool isComplex(DType dtype) { return dtype >= DType::C32; }
inline bool isHalf(DType dtype) { return dtype == DType::F16 || dtype == DType::BF16; }
inline bool isFloat8(DType dtype) { return dtype == DType::F8E4M3 || dtype == DType::F8E5M2; }
// PyTorch stores and converts these, and has few other kernels for them.
inline bool isStorageOnly(DType dtype) {
  return (dtype >= DType::U16 && dtype <= DType::U64) || isFloat8(dtype) || dtype == DType::C32;
}

// Whether it is a float with more digits than that one.
inline bool isWider(DType dtype, DType other) { return info(dtype).precision > info(other).precision; }

// Narrow floats are stored, but computed in float.
inline DType computeType(DType dtype) { return isFloat(dtype) && info(dtype).bits < 32 ? DType::F32 : dtype; }

// The distance from a finite `value` to the next number of a float type.
double lastPlace(DType dtype, double value);
// The nearest number of a float type, ties to even. Beyond the largest it is infinity, or NaN where there is none.
double roundTo(DType dtype, double value);

}  // namespace tensift
