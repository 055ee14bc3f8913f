#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "graph/ir/dtype.h"

namespace tensift {

using Shape = std::vector<int64_t>;

// One number of any dtype: an integer, or the bits of a double. A complex element takes two, the real part first.
using Cell = int64_t;
inline double asReal(Cell cell) { return std::bit_cast<double>(cell); }
inline Cell realCell(double value) { return std::bit_cast<Cell>(value); }
inline size_t cellsPerElement(DType dtype) { return isComplex(dtype) ? 2 : 1; }
// The dtype that an array of cells is.
inline DType cellType(DType dtype) {
  if (isComplex(dtype)) return DType::C128;
  return isFloat(dtype) ? DType::F64 : DType::I64;
}
inline double toNumber(DType dtype, Cell cell) {
  if (dtype == DType::U64) return static_cast<double>(static_cast<uint64_t>(cell));
  return isFloat(dtype) ? asReal(cell) : static_cast<double>(cell);
}
inline bool isSameNumber(double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); }
// The shortest spelling that reads back as the same element.
std::string formatCell(DType dtype, Cell cell);

int64_t elementCount(const Shape& shape);
Shape contiguousStrides(const Shape& shape);
// Where each element lies in its storage, in row-major order.
std::vector<int64_t> storagePositions(const Shape& shape, const Shape& strides, int64_t offset);

// The cells of the elements at these positions.
std::vector<Cell> elementsAt(DType dtype, const std::vector<Cell>& cells, const std::vector<int64_t>& positions);

struct TensorType {
  DType dtype = DType::F32;
  Shape shape;
  bool sparse = false;

  int64_t rank() const { return std::ssize(shape); }
  size_t cellCount() const { return elementCount(shape) * cellsPerElement(dtype); }
  bool operator==(const TensorType&) const = default;
};

// "f32[2,6]".
std::string formatType(const TensorType& type);

// A tensor outside any framework. Cells are dense and row-major; `strides` only records how the original lay.
struct Tensor {
  TensorType type;
  std::vector<Cell> cells;
  Shape strides{};

  double number(size_t index) const { return toNumber(type.dtype, cells[index]); }
  // The absolute value of the element that this cell is, or is a part of.
  double magnitude(size_t index) const;
  bool isFinite() const;
};

// The values of a program, by name.
using Values = std::map<std::string, Tensor>;

}  // namespace tensift
