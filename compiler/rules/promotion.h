#pragma once

#include "compiler/rules/value.h"

// PyTorch's rules for the dtype of a result.
namespace tensift::compiler {

// A tensor, or a Python number as a tensor of no dimensions.
struct Operand {
  Value value;
  bool isNumber = false;

  // In the type in which a result of `dtype` is computed. A number is not rounded to half precision on the way, but a
  // tensor is.
  Value computedFor(DType dtype) const { return (isNumber ? value : value.to(dtype)).to(computeType(dtype)); }
};

DType promote(DType a, DType b);

// Tensors with dimensions outrank those without, and those outrank numbers, within a category.
DType resultType(const std::vector<Operand>& operands);

// Integers and booleans become the default float type.
inline DType floatType(DType dtype) { return isFloat(dtype) ? dtype : DType::F32; }
inline DType sumType(DType dtype) { return isFloat(dtype) ? dtype : DType::I64; }

inline Value widened(const Value& value) { return value.to(computeType(value.dtype())); }

}  // namespace tensift::compiler
