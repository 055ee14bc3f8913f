#include <algorithm>
#include <cmath>

#include "oracle/eager/aten.h"

namespace tensift {
namespace {

// Tells a number whose square overflows, alone or in a sum over its operand.
auto hugeIn(const BoundCall& call) {
  double terms = 1;
  if (!call.facts.isPointwise) {
    for (const at::Tensor& operand : tensorsIn(call.stack)) terms = std::max<double>(terms, operand.numel());
  }
  const auto limitOf = [terms](DType dtype) { return std::sqrt(info(computeType(dtype)).highest / terms) / 2; };
  return [limitOf, lowestLimit = limitOf(DType::F32)](double value, DType dtype) {
    return std::abs(value) > lowestLimit && std::isfinite(value) && std::abs(value) > limitOf(dtype);
  };
}

using Invoke = std::function<void(BoundCall&)>;

double unchanged(double value, DType /*dtype*/) { return value; }

// The results on copies of the operands, with `change` applied to each float. None if the call fails.
std::vector<Tensor> probe(BoundCall call, const Invoke& invoke, const std::function<double(double, DType)>& change) {
  const auto copyOf = [&](const at::Tensor& operand) {
    if (!operand.has_storage() || operand.unsafeGetTensorImpl()->is_wrapped_number()) return operand;
    Tensor host = toHost(operand);
    const DType dtype = host.type.dtype;
    for (Cell& cell : host.cells) {
      if (isFloat(dtype)) cell = realCell(change(asReal(cell), dtype));
    }
    return fromHost(host, dtype);
  };
  for (c10::IValue& value : call.stack) replaceTensors(value, copyOf);
  try {
    invoke(call);
  } catch (const c10::Error&) {
    return {};
  }
  std::vector<Tensor> results;
  std::ranges::transform(tensorsIn(call.stack), std::back_inserter(results), toHost);
  return results;
}

}  // namespace

bool hasHugeOperand(const BoundCall& call) {
  const std::vector<at::Tensor> operands = tensorsIn(call.stack);
  // A function of one real number is expected to hold over the whole range, though its derivative is not.
  const bool takesOneReal = call.facts.isPointwise && operands.size() == 1 && !operands.front().is_complex() &&
                            !operands.front().requires_grad();
  return !takesOneReal && anyFloatOperand(call, hugeIn(call));
}

std::vector<std::vector<bool>> cellsThatMayOverflow(const BoundCall& call, const Invoke& invoke) {
  const std::vector<Tensor> results = probe(call, invoke, unchanged);
  const auto isHuge = hugeIn(call);
  std::vector<std::vector<bool>> marks(results.size());
  // A NaN shows where an operand reaches, and a 1 where it is the cause of a NaN.
  for (const double replacement : {double{NAN}, 1.0}) {
    const std::vector<Tensor> others =
        probe(call, invoke, [&](double value, DType dtype) { return isHuge(value, dtype) ? replacement : value; });
    for (size_t r = 0; r < results.size(); ++r) {
      const bool fits = r < others.size() && others[r].type == results[r].type;
      marks[r].resize(results[r].cells.size());
      for (size_t i = 0; i < marks[r].size(); ++i) {
        if (!fits || !isSameNumber(others[r].number(i), results[r].number(i))) marks[r][i] = true;
      }
    }
  }
  return marks;
}

std::vector<std::vector<bool>> cellsThatMayOverflowMidway(const BoundCall& call, const Invoke& invoke) {
  const std::vector<Tensor> results = probe(call, invoke, unchanged);
  const std::vector<Tensor> peaks = probe(
      call, invoke, [](double value, DType) { return std::isfinite(value) ? std::max(std::abs(value), 1.0) : 1; });
  std::vector<std::vector<bool>> marks(std::min(results.size(), peaks.size()));
  for (size_t r = 0; r < marks.size(); ++r) {
    for (size_t i = 0; i < results[r].cells.size(); ++i)
      marks[r].push_back(!std::isfinite(peaks[r].number(i)) && !std::isinf(results[r].number(i)));
  }
  return marks;
}

}  // namespace tensift
