#include <ATen/ops/arange.h>
#include <ATen/ops/zeros.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "graph/ops/catalogue.h"
#include "oracle/eager/aten.h"

namespace tensift {
namespace {

std::vector<int64_t> bytePositions(const at::Tensor& tensor) {
  std::vector<int64_t> positions =
      storagePositions(tensor.sizes().vec(), tensor.strides().vec(), tensor.storage_offset());
  for (int64_t& position : positions) position *= tensor.element_size();
  std::ranges::sort(positions);
  return positions;
}

bool isSameView(const at::Tensor& a, const at::Tensor& b) {
  return a.dtype() == b.dtype() && a.storage_offset() == b.storage_offset() && a.sizes() == b.sizes() &&
         a.strides() == b.strides();
}

bool hasNanOperand(const BoundCall& call) {
  return anyFloatOperand(call, [](double value, DType) { return std::isnan(value); });
}

// A byte other than 0 and 1 is no boolean.
bool readsFloatsAsBooleans(const BoundCall& call) {
  const auto dtype = call.op.schema().argumentIndexWithName("dtype");
  return dtype && call.stack[*dtype] == c10::IValue(at::kBool) &&
         anyFloatOperand(call, [](double, DType) { return true; });
}

bool searchesUnsorted(const BoundCall& call) {
  for (const char* name : {"sorted_sequence", "boundaries"}) {
    const auto position = call.op.schema().argumentIndexWithName(name);
    if (!position) continue;
    const Tensor sequence = toHost(call.stack[*position].toTensor());
    const size_t length = sequence.type.shape.empty() ? 1 : sequence.type.shape.back();
    for (size_t i = 0; i < sequence.cells.size(); ++i) {
      if (std::isnan(sequence.number(i)) || (i % length > 0 && sequence.number(i - 1) > sequence.number(i)))
        return true;
    }
  }
  return false;
}

// Numbers the elements to be written, and looks whether each has arrived.
bool scattersTwiceToOnePlace(const BoundCall& call) {
  const auto accumulate = call.op.schema().argumentIndexWithName("accumulate");
  if (accumulate && call.stack[*accumulate].toBool()) return false;
  torch::jit::Stack stack = call.stack;
  c10::IValue* source = stack.data();
  for (const char* name : {"src", "source", "values"}) {
    if (const auto position = call.op.schema().argumentIndexWithName(name)) source = &stack[*position];
  }
  if (source == stack.data() && call.op.schema().argumentIndexWithName("value")) return false;
  const int64_t count = source->toTensor().numel();
  const auto shape = source->toTensor().sizes().vec();
  for (size_t i = 0; i < stack.size(); ++i) {
    if (i == 0 || call.writes(i)) stack[i] = at::zeros(stack[i].toTensor().sizes(), at::kDouble);
  }
  *source = at::arange(1, count + 1, at::kDouble).reshape(shape);
  try {
    call.op.callBoxed(stack);
  } catch (const c10::Error&) {
    // The real call will say what is wrong in its own words.
    return false;
  }
  const std::vector<Cell> cells = toHost(stack.front().toTensor()).cells;
  std::set<Cell> arrived(cells.begin(), cells.end());
  arrived.erase(realCell(0));
  return std::cmp_less(arrived.size(), count);
}

bool fillsItsStorage(const at::Tensor& tensor) {
  return tensor.has_storage() && tensor.is_contiguous() && tensor.storage().nbytes() == tensor.nbytes();
}

bool mixesDTypes(const BoundCall& call) {
  const std::vector<at::Tensor> operands = tensorsIn(call.stack);
  return operands.front().dtype() != operands.back().dtype();
}

// Eager does not check, and reads past them.
bool hasTooFewStatistics(const BoundCall& call) {
  const auto isShort = [&](const char* name) {
    const auto position = call.op.schema().argumentIndexWithName(name);
    if (!position || !call.stack[*position].isTensor()) return false;
    const at::Tensor& input = call.stack.front().toTensor();
    const at::Tensor& statistic = call.stack[*position].toTensor();
    return statistic.defined() && input.dim() > 1 && statistic.numel() < input.size(1);
  };
  return isShort("running_mean") || isShort("running_var");
}

bool hasUnpairedKeys(const BoundCall& call) {
  const auto key = call.op.schema().argumentIndexWithName("key");
  const auto value = call.op.schema().argumentIndexWithName("value");
  if (!key || !value || !call.stack[*key].isTensor() || !call.stack[*value].isTensor()) return false;
  const auto count = [&](int position) {
    const at::Tensor& tensor = call.stack[position].toTensor();
    return tensor.dim() < 2 ? 0 : tensor.size(-2);
  };
  return count(*key) != count(*value);
}

bool quotientMayOverflow(const BoundCall& call) {
  const auto magnitudes = [](const c10::IValue& operand) {
    if (!operand.isTensor()) return std::vector{std::abs(operand.toScalar().toDouble())};
    const Tensor host = toHost(operand.toTensor());
    std::vector<double> all(host.cells.size());
    for (size_t i = 0; i < all.size(); ++i) all[i] = host.magnitude(i);
    return all;
  };
  double dividend = 0;
  double divisor = INFINITY;
  for (const double each : magnitudes(call.stack[0]))
    dividend = std::isfinite(each) ? std::max(dividend, each) : dividend;
  for (const double each : magnitudes(call.stack[1])) divisor = each > 0 ? std::min(divisor, each) : divisor;
  // Integers and a Python float meet in float32.
  if (!anyFloatOperand(call, [](double, DType) { return true; })) return dividend / divisor > info(DType::F32).highest;
  return anyFloatOperand(call,
                         [&](double, DType dtype) { return dividend / divisor > info(computeType(dtype)).highest; });
}

bool isAtTheOverflowOfExp(double value, DType dtype) {
  return std::abs(std::abs(value) - std::log(info(computeType(dtype)).highest)) < 1;
}

bool holds(DType dtype, double value) {
  const DTypeInfo& type = info(dtype);
  if (type.category == Category::Integer) return std::trunc(value) >= type.lowest && value < type.highest + 1;
  // Releases differ on whether float8 saturates.
  return type.category == Category::Bool || type.bits > 8 || !(std::abs(value) > type.highest);
}

}  // namespace

bool overlapsItself(const at::Tensor& tensor) {
  if (!tensor.has_storage() || tensor.numel() == 0 || tensor.is_non_overlapping_and_dense()) return false;
  std::vector<std::pair<int64_t, int64_t>> dims;
  dims.reserve(tensor.dim());
  for (int64_t d = 0; d < tensor.dim(); ++d) dims.emplace_back(tensor.stride(d), tensor.size(d));
  std::ranges::sort(dims);
  int64_t reach = 0;
  for (const auto& [stride, size] : dims) {
    if (size > 1 && stride <= reach) return true;
    reach += stride * (size - 1);
  }
  return false;
}

bool overlap(const at::Tensor& a, const at::Tensor& b) {
  if (!a.has_storage() || !b.has_storage() || !a.is_alias_of(b)) return false;
  const std::vector<int64_t> starts = bytePositions(b);
  return std::ranges::any_of(bytePositions(a), [&](int64_t start) {
    const auto next = std::ranges::upper_bound(starts, start - b.element_size());
    return next != starts.end() && *next < start + a.element_size();
  });
}

bool isRunningStatistic(const BoundCall& call, size_t index) {
  const c10::FunctionSchema& schema = call.op.schema();
  const auto isTrue = [&](const char* name) {
    const std::optional<int> flag = schema.argumentIndexWithName(name);
    return flag && call.stack[*flag].toBool();
  };
  return schema.arguments()[index].name().starts_with("running_") && (isTrue("training") || isTrue("use_input_stats"));
}

bool writesThroughOverlap(const BoundCall& call, const std::function<bool(const at::Tensor&)>& isUnsafeToWrite) {
  if (!call.facts.isMutable && call.op.schema().name().find("_norm") == std::string::npos) return false;
  // These change how a tensor sees its memory, and write none of it.
  if (call.op.hasTag(at::Tag::inplace_view)) return false;
  for (size_t i = 0; i < call.stack.size(); ++i) {
    if (!call.writes(i) && !isRunningStatistic(call, i)) continue;
    const std::vector<at::Tensor> destinations = tensorsIn(call.stack[i]);
    for (const at::Tensor& written : destinations) {
      if (isUnsafeToWrite(written)) return true;
      if (std::any_of(destinations.data(), &written, [&](const at::Tensor& other) { return overlap(written, other); }))
        return true;
      const auto isInTheWay = [&](const at::Tensor& read) {
        return overlap(written, read) && !(call.facts.isPointwise && isSameView(written, read));
      };
      for (size_t other = 0; other < call.stack.size(); ++other) {
        if (other != i && std::ranges::any_of(tensorsIn(call.stack[other]), isInTheWay)) return true;
      }
    }
  }
  return false;
}

bool hasUnfitOperands(const BoundCall& call, unsigned traits) {
  const auto has = [&](Trait trait) { return (traits & trait) != 0; };
  return (has(kFiniteOnly) && anyFloatOperand(call, [](double value, DType) { return !std::isfinite(value); })) ||
         (has(kOverflowsEarly) && anyFloatOperand(call, isAtTheOverflowOfExp)) ||
         (has(kWraps) && quotientMayOverflow(call)) ||
         (has(kReadsBits) && (hasNanOperand(call) || readsFloatsAsBooleans(call))) ||
         (has(kSearches) && searchesUnsorted(call)) || (has(kScatters) && scattersTwiceToOnePlace(call)) ||
         (has(kHidesAlias) && mixesDTypes(call)) ||
         (has(kReadsStorage) && !fillsItsStorage(call.stack.front().toTensor())) ||
         (has(kPairsKeys) && hasUnpairedKeys(call)) || (has(kComposite) && hasTooFewStatistics(call));
}

bool hasInfiniteOperand(const BoundCall& call) {
  return anyFloatOperand(call, [](double value, DType) { return std::isinf(value); });
}

std::vector<bool> undefinedCasts(const std::vector<Tensor>& operands, const TensorType& result) {
  std::vector<bool> undefined;
  for (const Tensor& operand : operands) {
    if (operand.type.dtype == result.dtype || (!isFloat(operand.type.dtype) && !isFloat(result.dtype))) continue;
    const bool isElementwise = operand.type.shape == result.shape && !isComplex(operand.type.dtype);
    for (size_t i = 0; i < operand.cells.size(); ++i) {
      if (holds(result.dtype, operand.number(i))) continue;
      if (!isElementwise) return std::vector<bool>(result.cellCount(), true);
      undefined.resize(result.cellCount());
      undefined[i] = true;
    }
  }
  return undefined;
}

}  // namespace tensift
