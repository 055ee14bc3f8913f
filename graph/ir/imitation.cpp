#include "graph/ir/imitation.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

namespace tensift {
namespace {

constexpr size_t kSampleSize = 1021;

double toTwoDigits(double value) { return std::stod(fmt::format("{:.1e}", std::abs(value) < 1e-300 ? 0 : value)); }

}  // namespace

void abridge(Tensor& tensor) {
  if (tensor.cells.size() <= kMaxCarriedCells) return;
  std::vector<Cell> sample(kSampleSize);
  for (size_t i = 0; i < kSampleSize; ++i) sample[i] = tensor.cells[i * tensor.cells.size() / kSampleSize];
  tensor.cells = std::move(sample);
}

void imitate(Input& input, const std::vector<Cell>& cells) {
  const DType dtype = input.type.dtype;
  double count = 0;
  double sum = 0;
  double squares = 0;
  double low = INFINITY;
  double high = -INFINITY;
  for (const Cell cell : cells) {
    const double value = toNumber(dtype, cell);
    if (!std::isfinite(value * value)) continue;
    count += 1;
    sum += value;
    squares += value * value;
    low = std::min(low, value);
    high = std::max(high, value);
  }
  input.values.reset();
  if (count == 0 || dtype == DType::Bool) return;
  if (!isFloat(dtype)) {
    if (high + 1 > low) input.range = {low, high + 1};
    return;
  }
  const double mean = sum / count;
  const double deviation = std::sqrt(std::max(0.0, (squares / count) - (mean * mean)));
  // The default is a bell curve of variance 1.
  if (low < 0 && high > 0 && deviation > 0.5 && deviation < 2 && std::abs(mean) < deviation) return;
  // Equal values, such as the ones of a fresh norm layer, get a little room.
  const double reach = std::numbers::sqrt3 * deviation;
  low = std::max(toTwoDigits(std::max(low, mean - reach)), info(dtype).lowest);
  high = toTwoDigits(std::min(high, mean + reach));
  if (high <= low) high = toTwoDigits(low + (low == 0 ? 0.01 : std::abs(low) / 5));
  if (high <= info(dtype).highest) input.range = {low, high};
}

}  // namespace tensift
