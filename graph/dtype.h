#pragma once

#include <optional>
#include <span>
#include <string_view>

namespace tensift {

enum class DType { Bool, U8, I8, I16, I32, I64, F16, BF16, F32, F64 };

// In the order of type promotion.
enum class Category { Bool, Integer, Float };

struct DTypeInfo {
  DType dtype;
  std::string_view name;
  std::string_view torchName;
  Category category;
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

inline bool isFloat(DType dtype) { return dtype >= DType::F16; }
inline bool isHalf(DType dtype) { return dtype == DType::F16 || dtype == DType::BF16; }

// The distance from a finite `value` to the next number of a float type.
double lastPlace(DType dtype, double value);
// The nearest number of a float type, ties to even.
double roundTo(DType dtype, double value);

}  // namespace tensift
