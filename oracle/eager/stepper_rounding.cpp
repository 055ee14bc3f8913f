// How a step is made to round, and to break ties, as another correct kernel might.
#include <ATen/CPUGeneratorImpl.h>

#include "graph/ops/catalogue.h"
#include "oracle/eager/stepper.h"
#include "oracle/numerics/unspecified_elements.h"

namespace tensift {
namespace {

constexpr int64_t kMostPlacesOfFloat64 = 256;

// With `dtype=`, an operand may be cast first, and the formula then works on what is left of it.
std::optional<DType> lossyDType(const BoundCall& call, const at::Tensor& operand) {
  const auto index = call.op.schema().argumentIndexWithName("dtype");
  if (!index || !call.stack[*index].isInt()) return std::nullopt;
  const at::ScalarType asked = call.stack[*index].toScalarType();
  if (holdsFloats(operand) && std::cmp_greater_equal(c10::elementSize(asked), operand.element_size()))
    return std::nullopt;
  for (const DType dtype : {DType::F16, DType::BF16, DType::F32, DType::F64}) {
    if (scalarTypeOf(dtype) == asked) return dtype;
  }
  return std::nullopt;
}

int64_t termsPerElement(const std::vector<at::Tensor>& operands, const at::Tensor& result, bool isPointwise) {
  if (isPointwise) return 1;
  int64_t terms = 1;
  for (const at::Tensor& operand : operands) {
    terms = std::max(terms, operand.numel() / std::max<int64_t>(result.numel(), 1));
    for (const int64_t extent : operand.sizes()) terms = std::max(terms, extent);
  }
  return terms;
}

bool isStable(const BoundCall& call) {
  const auto stable = call.op.schema().argumentIndexWithName("stable");
  return stable && call.stack[*stable] == c10::IValue(true);
}

double nanRankOf(unsigned traits) {
  if ((traits & kNanUnranked) != 0) return NAN;
  return (traits & kNanLowest) != 0 ? -1 : 1;
}

// No rounding parts a tie of zeros, infinities or NaNs, and any of them may be given the gradient.
void shuffleAmongUnmoved(Tensor& gradient, const Tensor& operand, Random& random) {
  for (const double value : {double{NAN}, double{INFINITY}, -double{INFINITY}, 0.0}) {
    std::vector<size_t> tied;
    for (size_t i = 0; i < operand.cells.size(); ++i) {
      if (operand.number(i) == value || isSameNumber(operand.number(i), value)) tied.push_back(i);
    }
    for (size_t left = tied.size(); left > 1; --left)
      std::swap(gradient.cells[tied[left - 1]], gradient.cells[tied[random.below(left)]]);
  }
}

// Where the operands of a formula cannot be moved by a last place, the rounding inside is put on its result.
void addErrorOfLargest(Tensor& result, DType precision, Random& random) {
  double largest = 0;
  for (size_t i = 0; i < result.cells.size(); ++i) {
    if (std::isfinite(result.magnitude(i))) largest = std::max(largest, result.magnitude(i));
  }
  if (largest == 0) return;
  const DType dtype = result.type.dtype;
  const double error = lastPlace(precision, largest);
  for (size_t i = 0; i < result.cells.size(); ++i) {
    result.cells[i] = realCell(roundTo(dtype, result.number(i) + random.oneOf({-error, 0.0, error})));
  }
}

template <typename Change>
void changeGradient(const at::Tensor& tensor, Change change) {
  if (!tensor.requires_grad()) return;
  tensor.register_hook([change = std::move(change)](const at::Tensor& gradient) {
    if (!gradient.defined() || !gradient.has_storage()) return gradient;
    Tensor host = toHost(gradient);
    change(host);
    return fromHost(host, host.type.dtype);
  });
}

// A small result is then as far off as one near 1. It keeps its sign.
void addAbsoluteError(Tensor& result, Random& random) {
  const DType dtype = result.type.dtype;
  if (!isFloat(dtype)) return;
  const double error = lastPlace(computeType(dtype), 1);
  for (size_t i = 0; i < result.cells.size(); ++i) {
    const double value = result.number(i);
    if (value != 0 && std::abs(value) < 1)
      result.cells[i] = realCell(roundTo(dtype, std::copysign(value + random.oneOf({-error, error}), value)));
  }
}

// The errors of a sum of equal numbers all have one sign, so their mean is further off than that of others.
double biasOfItsSums(const Tensor& operand) {
  std::vector<Cell> cells = operand.cells;
  const size_t runs = cells.size() - std::ranges::unique(cells).size();
  return runs == 0 ? 1 : std::sqrt(static_cast<double>(cells.size()) / static_cast<double>(runs));
}

// Random steps would seldom land on the one value.
void snapToWholeNumbers(Tensor& operand) {
  constexpr double kPlaces = 3;
  for (Cell& cell : operand.cells) {
    const double value = asReal(cell);
    if (std::abs(value) >= 0.5 && std::isfinite(value) &&
        std::abs(value - std::round(value)) <= kPlaces * lastPlace(operand.type.dtype, std::abs(value)))
      cell = realCell(std::round(value));
  }
}

}  // namespace

bool Stepper::isLoweredByAutocast(BoundCall call) const {
  if (call.facts.isMutable) return false;
  // The trial must not use up random numbers.
  at::Generator generator = at::detail::getDefaultCPUGenerator();
  const at::Tensor state = generator.get_state();
  invoke(call);
  generator.set_state(state);
  return std::ranges::count(tensorsIn(call.stack), scalarTypeOf(*autocast_), &at::Tensor::scalar_type) > 0;
}

// Atomic additions to halves round every partial sum, and those outgrow the terms that meet in one place.
double Stepper::Step::placesOfScatter(int64_t terms) const {
  const auto isIndex = [](const at::Tensor& operand) { return at::isIntegralType(operand.scalar_type(), false); };
  if (isPointwise || std::ranges::none_of(operands, isIndex) || !isHalf(dtypeOfTensor(operands.front()))) return 1;
  return std::sqrt(std::max<int64_t>(terms / std::max<int64_t>(operands.front().numel(), 1), 1));
}

// One user may get a half from memory, and another compute it again and keep it in float32. A fused sum does the like
// to any float.
bool Stepper::maySeeOtherBits(const at::Tensor& operand, const Step& step) {
  const auto found = std::ranges::find_if(rounded_, [&](const auto& one) { return operand.is_alias_of(one.first); });
  if (found == rounded_.end() || !holdsFloats(operand)) return false;
  const bool isReadAgain = std::exchange(found->second, true);
  if (isHalf(dtypeOfTensor(operand))) return isReadAgain;
  const auto isOwner = [&](const char* name) { return step.owner.op.starts_with(name); };
  return variation_.fusesProducts && std::ranges::any_of(std::array{"add", "sub", "rsub"}, isOwner);
}

void Stepper::lowerPrecision(const at::Tensor& tensor) {
  const std::optional<DType> narrow = variation_.computesIn;
  if (variation_.mode != Mode::Perturbed || !narrow || !holdsFloats(tensor) || !isWider(dtypeOfTensor(tensor), *narrow))
    return;
  changeInPlace(tensor, [&](Tensor& host) {
    // Plain rounding is what makes two numbers tie.
    if (variation_.seed % 4 != 0) perturbation_.disturbOperand(host, *narrow);
    for (Cell& cell : host.cells) cell = realCell(roundTo(*narrow, asReal(cell)));
  });
  disturbGradient(tensor, narrow);
}

void Stepper::copyOperands(BoundCall& call, const Step& step, bool disturbs) {
  const auto format = variation_.mode == Mode::Contiguous ? at::MemoryFormat::Contiguous : at::MemoryFormat::Preserve;
  const bool isLowered = disturbs && autocast_ && isLoweredByAutocast(call);
  const auto copyOf = [&](const at::Tensor& operand) {
    if (!operand.has_storage() || operand.unsafeGetTensorImpl()->is_wrapped_number()) return operand;
    at::Tensor copy = cloneOf(operand, format);
    const std::optional<DType> cast = disturbs ? lossyDType(call, copy) : std::nullopt;
    if (cast && !holdsFloats(copy)) copy = copy.to(scalarTypeOf(*cast));
    lowerPrecision(copy);
    if (maySeeOtherBits(operand, step) && !disturbs)
      changeInPlace(copy, [&](Tensor& host) { perturbation_.disturbOperand(host, host.type.dtype); });
    // The gradients of its uses may be added in any order, and large ones that cancel then leave their rounding.
    if (variation_.mode == Mode::Perturbed && operand.requires_grad() &&
        !used_.try_emplace(operand.unsafeGetTensorImpl(), operand).second)
      disturbGradient(copy);
    if (!disturbs || !holdsFloats(copy)) return copy;
    // No kernel and no decomposition computes in float8.
    const DType own = isFloat8(dtypeOfTensor(copy)) ? DType::F32 : dtypeOfTensor(copy);
    const DType precision = isLowered && own == DType::F32 ? *autocast_ : cast.value_or(own);
    // What a normalization subtracts from an operand is rounded too, in the type that it computes in.
    const bool subtractsMean = step.has(kNormalizes) && computeType(precision) == precision;
    // Steps of any one length leave the rounding error of some products as it was, and float64 has digits to spare.
    const double places = precision == DType::F64 ? random_.between(1, kMostPlacesOfFloat64) : subtractsMean ? 2 : 1;
    changeInPlace(copy, [&](Tensor& host) {
      perturbation_.disturbOperand(
          host, precision, places * (subtractsMean ? biasOfItsSums(host) : step.placesOfScatter(operand.numel())));
    });
    // A compiler traces the backward pass under autocast too, and there the formula may hold a product.
    if (autocast_ && !isLowered && own == DType::F32 && !step.isPointwise)
      changeGradient(copy, [this](Tensor& host) { addErrorOfLargest(host, *autocast_, random_); });
    if (isLowered) disturbGradient(copy, precision);
    if (step.has(kTies) && !isStable(call)) breakUnmovedTies(copy);
    return copy;
  };
  for (size_t i = 0; i < call.stack.size(); ++i) {
    // What is viewed or written has to be the operand itself.
    const bool mayAlias = call.facts.isView || call.facts.isMutable;
    if ((!mayAlias || call.op.schema().arguments()[i].alias_info() == nullptr) && !isRunningStatistic(call, i))
      replaceTensors(call.stack[i], std::cref(copyOf));
  }
  // An in-place operator reads its destination too.
  if (disturbs && step.has(kComposite) && call.facts.isMutable && call.writes(0)) {
    for (const at::Tensor& written : tensorsIn(call.stack.front())) {
      if (holdsFloats(written))
        changeInPlace(written, [&](Tensor& host) { perturbation_.disturbOperand(host, host.type.dtype); });
    }
  }
  if (disturbs && step.has(kWholeExponent) && variation_.seed % 2 == 1 && call.stack[1].isTensor()) {
    const at::Tensor& exponent = call.stack[1].toTensor();
    if (exponent.is_floating_point() && !exponent.unsafeGetTensorImpl()->is_wrapped_number())
      changeInPlace(exponent, snapToWholeNumbers);
  }
}

// Takes the indices from a second call, on an operand in the same order that has no ties.
void Stepper::breakTies(BoundCall call, const Step& step, std::vector<at::Tensor>& results) {
  const bool givesIndices = results.size() > 1 || step.has(kIndicesOnly);
  if (!givesIndices || call.facts.isMutable || isStable(call)) return;
  // An operand without ties hides how many there were.
  if (step.has(kCountsTies) && variation_.seed % 4 != 3) return;
  const DType dtype = dtypeOfTensor(call.stack.front().toTensor());
  for (c10::IValue& value : call.stack) {
    if (value.isTensor()) value = value.toTensor().detach().to(at::kDouble);
  }
  Tensor keys = toHost(call.stack.front().toTensor());
  // This run's rounding may have parted a tie, so neighbours count too. In narrow floats they are too common for that.
  if (isFloat(dtype) && computeType(dtype) == dtype && variation_.seed % 2 == 1)
    perturbation_.disturbOperand(keys, dtype);
  call.stack.front() = fromHost(perturbation_.withTiesBroken(keys, nanRankOf(step.traits)), DType::F64);
  call.op.callBoxed(call.stack);
  results.back().variable_data().copy_(call.stack.back().toTensor());
}

void Stepper::breakUnmovedTies(const at::Tensor& operand) {
  if (!operand.requires_grad()) return;
  changeGradient(operand,
                 [this, values = toHost(operand)](Tensor& host) { shuffleAmongUnmoved(host, values, random_); });
}

// The formulas of a backward pass round too.
void Stepper::disturbGradient(const at::Tensor& tensor, std::optional<DType> precision, double places) {
  changeGradient(tensor, [this, precision, places](Tensor& host) {
    if (precision) perturbation_.disturbOperand(host, *precision, places);
    perturbation_.disturbResult(host, kComposite, 1);
  });
}

void Stepper::disturbResult(const Step& step, const std::string& key, const at::Tensor& result) {
  changeInPlace(result, [&](Tensor& host) {
    const bool mayRestore = !step.hostOperands.empty() || step.keepsNan || step.keepsInfinity;
    const Tensor plain = mayRestore ? host : Tensor();
    perturbation_.disturbResult(host, step.traits, termsPerElement(step.operands, result, step.isPointwise));
    const bool computesOnIntegers = !step.operands.empty() && std::ranges::none_of(step.operands, holdsFloats);
    const bool errsByNorm = step.has(kLapack) && result.requires_grad();
    if ((computesOnIntegers || errsByNorm) && step.has(kComposite) && !step.isPointwise)
      addErrorOfLargest(host, computeType(host.type.dtype), random_);
    // It may be computed as a - b * floor(a / b), which cancels.
    const bool isRemainder = step.has(kWraps) && !step.has(kPole);
    if (isRemainder || (variation_.approximates && step.has(kComposite) && step.isPointwise))
      addAbsoluteError(host, random_);
    for (size_t i = 0; i < plain.cells.size(); ++i) {
      const auto isCopiedFrom = [&](const Tensor& operand) {
        return operand.cells.size() == plain.cells.size() && operand.number(i) == plain.number(i);
      };
      // A cast that loses nothing leaves no choice.
      const bool isExact = !step.has(kComposite | kEitherZero) && std::ranges::any_of(step.hostOperands, isCopiedFrom);
      const bool staysNonFinite =
          std::isnan(plain.number(i)) ? step.keepsNan : std::isinf(plain.number(i)) && step.keepsInfinity;
      if (isExact || staysNonFinite) host.cells[i] = plain.cells[i];
    }
    const bool mayCancel = step.has(kRounds | kComposite) && !step.has(kJumps | kRandom);
    const UnspecifiedElements* open = variation_.unspecified;
    if (mayCancel && zeroingsLeft_ > 0 && open != nullptr && open->zeroWhatCancels(key, host)) --zeroingsLeft_;
    if (mayCancel && open != nullptr && variation_.seed == kCorrectlyRoundedRun) open->takeFloat64(key, host);
  });
}

}  // namespace tensift
