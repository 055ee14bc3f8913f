#include "graph/ir/tensor.h"

#include <fmt/compile.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <numeric>

namespace tensift {

std::string formatCell(DType dtype, Cell cell) {
  if (dtype == DType::U64) return std::to_string(static_cast<uint64_t>(cell));
  if (!isFloat(dtype)) return std::to_string(cell);
  const double value = asReal(cell);
  if (std::isnan(value)) return "nan";
  if (std::isinf(value)) return value > 0 ? "inf" : "-inf";
  std::string text;
  double readBack = NAN;
  if (info(dtype).bits < 64) {
    text = fmt::format(FMT_COMPILE("{}"), static_cast<float>(value));
    std::from_chars(text.data(), text.data() + text.size(), readBack);
  }
  // Readers go through a double, and rounding twice can land on the neighbour.
  if (roundTo(dtype, readBack) != value) text = fmt::format(FMT_COMPILE("{}"), value);
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

int64_t elementCount(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies<>());
}

Shape contiguousStrides(const Shape& shape) {
  Shape strides(shape.size(), 1);
  for (size_t d = shape.size(); d > 1; --d) strides[d - 2] = strides[d - 1] * std::max<int64_t>(shape[d - 1], 1);
  return strides;
}

std::vector<int64_t> storagePositions(const Shape& shape, const Shape& strides, int64_t offset) {
  if (elementCount(shape) == 0) return {};
  std::vector<int64_t> positions{offset};
  for (size_t d = 0; d < shape.size(); ++d) {
    std::vector<int64_t> expanded;
    expanded.reserve(positions.size() * shape[d]);
    for (const int64_t start : positions) {
      for (int64_t i = 0; i < shape[d]; ++i) expanded.push_back(start + i * strides[d]);
    }
    positions = std::move(expanded);
  }
  return positions;
}

std::vector<Cell> elementsAt(DType dtype, const std::vector<Cell>& cells, const std::vector<int64_t>& positions) {
  const size_t width = cellsPerElement(dtype);
  std::vector<Cell> picked(positions.size() * width);
  for (size_t i = 0; i < picked.size(); ++i) picked[i] = cells[(positions[i / width] * width) + (i % width)];
  return picked;
}

double Tensor::magnitude(size_t index) const {
  return isComplex(type.dtype) ? std::hypot(number(index), number(index ^ 1U)) : std::abs(number(index));
}

bool Tensor::isFinite() const {
  return !isFloat(type.dtype) || std::ranges::all_of(cells, [](Cell cell) { return std::isfinite(asReal(cell)); });
}

std::string formatType(const TensorType& type) {
  return fmt::format("{}{}[{}]", type.sparse ? "sparse " : "", info(type.dtype).name, fmt::join(type.shape, ","));
}

}  // namespace tensift
