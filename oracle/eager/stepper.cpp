#include "oracle/eager/stepper.h"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/autocast_mode.h>
#include <ATen/core/LegacyTypeDispatch.h>
#include <c10/util/ScopeExit.h>

#include "graph/ops/catalogue.h"
#include "oracle/eager/allocator.h"
#include "oracle/eager/eager.h"
#include "oracle/eager/ties.h"
#include "oracle/numerics/unspecified_elements.h"

namespace tensift {
namespace {

constexpr double kPlacesOfFloat64 = 16;

bool holdsFloats(const at::Tensor& tensor) { return tensor.is_floating_point() || tensor.is_complex(); }

bool requiresGrad(const c10::IValue& value) {
  if (value.isList()) return std::ranges::any_of(value.toListRef(), requiresGrad);
  return value.isTensor() && value.toTensor().requires_grad();
}

// Leaves the results on the stack.
void callKernel(BoundCall& call) {
  c10::IValue written = call.facts.writesEach ? call.stack.front() : c10::IValue();
  call.op.callBoxed(call.stack);
  if (call.facts.writesEach) call.stack = {std::move(written)};
}

// Writes behind autograd's back, so that gradients flow as they would have.
template <typename Change>
void changeInPlace(const at::Tensor& tensor, const Change& change) {
  if (!tensor.has_storage() || overlapsItself(tensor)) return;
  Tensor host = toHost(tensor);
  change(host);
  overwrite(tensor, host);
}

bool isViewOfAny(const at::Tensor& result, const std::vector<at::Tensor>& operands) {
  const auto isSource = [&](const at::Tensor& operand) { return operand.has_storage() && result.is_alias_of(operand); };
  return result.has_storage() && std::ranges::any_of(operands, isSource);
}

// Complex kernels are all formulas over the two parts, with branch cuts, and differ on infinities.
unsigned traitsWith(const Node& node, const BoundCall& call, const std::vector<at::Tensor>& operands) {
  const bool isComplexFormula = !call.facts.isView && std::ranges::any_of(operands, &at::Tensor::is_complex);
  return traitsOf(node) | (isComplexFormula ? kComposite | kPole | kFiniteOnly : kExact);
}

bool hasDenormalOperand(const BoundCall& call) {
  return anyFloatOperand(call, [](double value, DType dtype) {
    return value != 0 && std::abs(value) < std::ldexp(1, info(computeType(dtype)).minExponent);
  });
}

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

// A sum may be scaled whole or term by term, and then infinities of both signs meet.
bool scalesByHugeNumber(const BoundCall& call) {
  if (call.facts.isPointwise) return false;
  return std::ranges::any_of(std::array{"alpha", "beta"}, [&](const char* name) {
    const auto position = call.op.schema().argumentIndexWithName(name);
    return position && call.stack[*position].isScalar() &&
           std::abs(call.stack[*position].toScalar().toComplexDouble()) > std::sqrt(info(DType::F32).highest);
  });
}

double nanRankOf(unsigned traits) {
  if ((traits & kNanUnranked) != 0) return NAN;
  return (traits & kNanLowest) != 0 ? -1 : 1;
}

// No rounding parts a tie of infinities or of NaNs, and any of them may be given the gradient.
void shuffleAmongNonFinite(Tensor& gradient, const Tensor& operand, Random& random) {
  for (const double value : {double{NAN}, double{INFINITY}, -double{INFINITY}}) {
    std::vector<size_t> tied;
    for (size_t i = 0; i < operand.cells.size(); ++i) {
      if (isSameNumber(operand.number(i), value)) tied.push_back(i);
    }
    for (size_t left = tied.size(); left > 1; --left)
      std::swap(gradient.cells[tied[left - 1]], gradient.cells[tied[random.below(left)]]);
  }
}

// An infinite weight may be multiplied in before or after the mean is taken away.
bool hasFiniteWeights(const std::vector<at::Tensor>& operands) {
  return std::all_of(operands.begin() + 1, operands.end(),
                     [](const at::Tensor& weight) { return toHost(weight).isFinite(); });
}

// Integer operands cannot be moved by a last place, so the rounding inside is put on the result instead.
void addErrorOfLargest(Tensor& result, Random& random) {
  double largest = 0;
  for (size_t i = 0; i < result.cells.size(); ++i) {
    if (std::isfinite(result.magnitude(i))) largest = std::max(largest, result.magnitude(i));
  }
  if (largest == 0) return;
  const DType dtype = result.type.dtype;
  const double error = lastPlace(computeType(dtype), largest);
  for (size_t i = 0; i < result.cells.size(); ++i) {
    result.cells[i] = realCell(roundTo(dtype, result.number(i) + random.oneOf({-error, 0.0, error})));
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

// How many results a perturbed run may set to zero for having cancelled. Some runs stop early, since the leap that a
// zero causes in a later result looks like cancelling too, and would be wiped out.
size_t zeroingsIn(uint64_t run) {
  if (run % 4 != 2) return 0;
  return run % 8 == 2 ? SIZE_MAX : 1 + (run / 8 % 3);
}

// One that a norm updates in training, though its schema does not say so.
bool isRunningStatistic(const BoundCall& call, size_t index) {
  const c10::FunctionSchema& schema = call.op.schema();
  const auto isTrue = [&](const char* name) {
    const std::optional<int> flag = schema.argumentIndexWithName(name);
    return flag && call.stack[*flag].toBool();
  };
  return schema.arguments()[index].name().starts_with("running_") && (isTrue("training") || isTrue("use_input_stats"));
}

std::vector<Tensor> allOnHost(const std::vector<at::Tensor>& tensors) {
  std::vector<Tensor> hosts;
  std::ranges::transform(tensors, std::back_inserter(hosts), toHost);
  return hosts;
}

}  // namespace

Stepper::Stepper(Variation variation, const Graph& graph)
    : variation_(variation),
      autocast_(variation.mode == Mode::Float64 ? std::nullopt : graph.autocast),
      sharesRandomNumbers_(graph.sharesRandomNumbers()),
      writes_(graph.mutates()),
      perturbation_(variation.seed),
      random_(variation.seed),
      zeroingsLeft_(zeroingsIn(variation.seed)) {}

at::Tensor Stepper::makeStorage(const Tensor& storage) const {
  const DType dtype = storage.type.dtype;
  return fromHost(storage, variation_.mode == Mode::Float64 && isFloat(dtype) ? cellType(dtype) : dtype);
}

void Stepper::admitInput(const at::Tensor& input) {
  noteOverlap(input, {});
  if (variation_.mode == Mode::Perturbed) disturbGradient(input);
}

bool Stepper::isLoweredByAutocast(BoundCall call) const {
  if (call.facts.isMutable) return false;
  // The trial must not use up random numbers.
  at::Generator generator = at::detail::getDefaultCPUGenerator();
  const at::Tensor state = generator.get_state();
  invoke(call);
  generator.set_state(state);
  return std::ranges::count(tensorsIn(call.stack), scalarTypeOf(*autocast_), &at::Tensor::scalar_type) > 0;
}

void Stepper::invoke(BoundCall& call) const {
  const AllocationLimit limit(variation_.mode == Mode::Cautious ? kMaxCautiousElements * sizeof(Cell) : SIZE_MAX);
  // With nothing to record, autograd's kernel only passes the call on, and fetching its code takes time.
  std::optional<at::AutoDispatchBelowAutograd> shortcut;
  if (!call.facts.isMutable && std::ranges::none_of(call.stack, requiresGrad)) shortcut.emplace();
  if (!autocast_) return callKernel(call);
  at::autocast::set_autocast_cache_enabled(false);
  at::autocast::set_autocast_dtype(at::kCPU, scalarTypeOf(*autocast_));
  at::autocast::set_autocast_enabled(at::kCPU, true);
  const auto restore = c10::make_scope_exit([] { at::autocast::set_autocast_enabled(at::kCPU, false); });
  callKernel(call);
}

void Stepper::invokeDisturbed(BoundCall& call, const BoundCall& undisturbed) const {
  try {
    invoke(call);
  } catch (const c10::Error&) {
    // The change stands for rounding inside, which comes after the operator has checked its operands.
    invoke(call = undisturbed);
  }
}

void Stepper::invokeOnContiguousDestination(BoundCall& call) const {
  size_t written = 0;
  while (!call.writes(written)) ++written;
  const c10::IValue destination = call.stack[written];
  const bool isDense = destination.isTensor() && destination.toTensor().has_storage();
  if (!isDense || call.op.hasTag(at::Tag::inplace_view) || call.op.schema().returns().size() != 1) return invoke(call);
  call.stack[written] = destination.toTensor().clone(at::MemoryFormat::Contiguous);
  invoke(call);
  call.stack.front() = destination.toTensor().copy_(call.stack.front().toTensor());
}

void Stepper::meetOverlappingWrite(const Node& owner) const {
  if (variation_.mode == Mode::Cautious) throw EagerError("it writes to memory that overlaps");
  if (variation_.unspecified != nullptr) variation_.unspecified->recordOverlappingWrite(owner);
}

void Stepper::checkCustomWrite(const std::vector<at::Tensor>& arguments, const Node& owner) const {
  const auto isInTheWay = [&](const at::Tensor& other) { return overlap(arguments.front(), other); };
  if (std::any_of(arguments.begin() + 1, arguments.end(), isInTheWay)) meetOverlappingWrite(owner);
}

void Stepper::noteOverlap(const at::Tensor& result, const std::vector<at::Tensor>& operands) {
  const auto passesItOn = [&](const at::Tensor& known) {
    return std::ranges::any_of(operands, [&](const at::Tensor& operand) { return operand.is_same(known); }) &&
           isViewOfAny(result, {known});
  };
  if (overlapsItself(result) || std::ranges::any_of(overlapping_, passesItOn)) overlapping_.push_back(result);
}

bool Stepper::isUnsafeToWrite(const at::Tensor& tensor) const {
  return isViewOfAny(tensor, hiddenAliases_) ||
         std::ranges::any_of(overlapping_, [&](const at::Tensor& view) { return view.is_same(tensor); });
}

// One user may get such a value from memory, and another compute it again and keep it in float32.
bool Stepper::readsRoundedHalfAgain(const at::Tensor& operand) {
  const auto found =
      std::ranges::find_if(roundedHalves_, [&](const auto& one) { return operand.is_alias_of(one.first); });
  return found != roundedHalves_.end() && isHalf(dtypeOfTensor(operand)) && std::exchange(found->second, true);
}

void Stepper::copyOperands(BoundCall& call, const Step& step, bool disturbs) {
  const auto format = variation_.mode == Mode::Contiguous ? at::MemoryFormat::Contiguous : at::MemoryFormat::Preserve;
  const bool isLowered = disturbs && autocast_ && isLoweredByAutocast(call);
  const auto copyOf = [&](const at::Tensor& operand) {
    if (!operand.has_storage() || operand.unsafeGetTensorImpl()->is_wrapped_number()) return operand;
    at::Tensor copy = cloneOf(operand, format);
    const std::optional<DType> cast = disturbs ? lossyDType(call, copy) : std::nullopt;
    if (cast && !holdsFloats(copy)) copy = copy.to(scalarTypeOf(*cast));
    if (readsRoundedHalfAgain(operand) && !disturbs)
      changeInPlace(copy, [&](Tensor& host) { perturbation_.disturbOperand(host, host.type.dtype); });
    if (!disturbs || !holdsFloats(copy)) return copy;
    const DType precision =
        isLowered && copy.scalar_type() == at::kFloat ? *autocast_ : cast.value_or(dtypeOfTensor(copy));
    // What a normalization subtracts from an operand is rounded too, in the type that it computes in.
    const bool subtractsMean = step.has(kNormalizes) && computeType(precision) == precision;
    // A small step may leave the rounding error of a product as it was, and float64 has digits to spare.
    const double places = precision == DType::F64 ? kPlacesOfFloat64 : subtractsMean ? 2 : 1;
    changeInPlace(copy, [&](Tensor& host) {
      perturbation_.disturbOperand(host, precision, subtractsMean ? places * biasOfItsSums(host) : places);
    });
    if (isLowered) disturbGradient(copy, precision);
    if (step.has(kTies) && !isStable(call)) breakNonFiniteTies(copy);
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

void Stepper::breakNonFiniteTies(const at::Tensor& operand) {
  if (!operand.requires_grad()) return;
  operand.register_hook([this, values = toHost(operand)](const at::Tensor& gradient) {
    if (!gradient.defined() || !gradient.has_storage()) return gradient;
    Tensor host = toHost(gradient);
    shuffleAmongNonFinite(host, values, random_);
    return fromHost(host, host.type.dtype);
  });
}

// The formulas of a backward pass round too.
void Stepper::disturbGradient(const at::Tensor& tensor, std::optional<DType> precision) {
  if (!tensor.requires_grad()) return;
  tensor.register_hook([this, precision](const at::Tensor& gradient) {
    if (!gradient.defined() || !gradient.has_storage()) return gradient;
    Tensor host = toHost(gradient);
    if (precision) perturbation_.disturbOperand(host, *precision);
    perturbation_.disturbResult(host, kComposite, 1);
    return fromHost(host, host.type.dtype);
  });
}

void Stepper::scramble(const Step& step, const std::string& key, const at::Tensor& result) {
  UnspecifiedElements& open = *variation_.unspecified;
  if (step.has(kJumps)) open.spread(key, step.hostOperands, step.isPointwise);
  if (!open.isUnspecified(key)) return;
  changeInPlace(result, [&](Tensor& host) { open.scramble(key, host, variation_.seed, random_); });
  if (!result.requires_grad() || !open.hasUndefined(key)) return;
  result.register_hook([](const at::Tensor& gradient) { return gradient.defined() ? gradient.mul(NAN) : gradient; });
}

Stepper::Step Stepper::prepare(const Node& node, const BoundCall& call, const Node& owner) const {
  const Mode mode = variation_.mode;
  Step step{owner, tensorsIn(call.stack), kExact, call.facts.isPointwise};
  step.traits = traitsWith(node, call, step.operands);
  // A kernel may flush it, or lose it in a step inside.
  if (mode == Mode::Perturbed && step.has(kRounds) && hasDenormalOperand(call)) step.traits |= kComposite;
  const bool watchesJump = step.has(kJumps) && (mode == Mode::Baseline || mode == Mode::Scrambled);
  const bool watchesCast = step.has(kCasts) && (looksForHazards() || mode == Mode::Perturbed);
  if (watchesJump || watchesCast) step.hostOperands = allOnHost(step.operands);
  if (mode == Mode::Perturbed && step.has(kComposite) && !hasHugeOperand(call)) {
    const bool hasInfinity = hasInfiniteOperand(call);
    step.keepsInfinity = hasInfinity && !step.isPointwise && step.has(kProportional) && !step.has(kMultiplies);
    step.keepsNan = !hasInfinity || step.keepsInfinity || (step.has(kNormalizes) && hasFiniteWeights(step.operands));
  }
  if (!looksForHazards()) return step;

  if (writesThroughOverlap(call, [&](const at::Tensor& written) { return isUnsafeToWrite(written); })) {
    meetOverlappingWrite(owner);
  }
  step.isUndefined = hasUnfitOperands(call, step.traits);
  if (mode == Mode::Cautious && step.isUndefined) throw EagerError("PyTorch defines no result for these operands");
  if (mode != Mode::Baseline) return step;
  const bool isHuge = step.has(kComposite) && hasHugeOperand(call);
  // A trial with NaN in its place shows where it reaches only if NaN is handled.
  step.isUndefined |= isHuge && step.has(kFiniteOnly);
  // A trial would use up random numbers.
  step.isUndefined |= step.has(kUnspecified) || (step.has(kRandom) && (isHuge || !sharesRandomNumbers_));
  step.isUndefined |= step.has(kProportional) && scalesByHugeNumber(call);
  // Ties cannot be broken by a second call if that one writes too.
  step.isUndefined |= step.has(kIndicesOnly) && call.facts.isMutable;
  const auto invokeProbe = [&](BoundCall& probe) { invoke(probe); };
  if (!isHuge && step.has(kMultiplies)) step.overflows = cellsThatMayOverflowMidway(call, invokeProbe);
  if (!isHuge || step.isUndefined) return step;
  step.overflows = cellsThatMayOverflow(call, invokeProbe);
  step.isUndefined = step.overflows.empty();
  return step;
}

void Stepper::disturbResult(const Step& step, const std::string& key, const at::Tensor& result) {
  changeInPlace(result, [&](Tensor& host) {
    const bool mayRestore = !step.hostOperands.empty() || step.keepsNan || step.keepsInfinity;
    const Tensor plain = mayRestore ? host : Tensor();
    perturbation_.disturbResult(host, step.traits, termsPerElement(step.operands, result, step.isPointwise));
    const bool computesOnIntegers = !step.operands.empty() && std::ranges::none_of(step.operands, holdsFloats);
    const bool errsByNorm = step.has(kLapack) && result.requires_grad();
    if ((computesOnIntegers || errsByNorm) && step.has(kComposite) && !step.isPointwise)
      addErrorOfLargest(host, random_);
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

void Stepper::treatResult(const Step& step, const std::string& key, size_t index, const at::Tensor& result) {
  const Mode mode = variation_.mode;
  // What the generator builds from a seed must not depend on what memory happened to hold.
  if (mode == Mode::Cautious && step.has(kUnspecified))
    changeInPlace(result, [](Tensor& host) { std::ranges::fill(host.cells, Cell{}); });
  if (mode == Mode::Float64 && variation_.unspecified != nullptr) {
    UnspecifiedElements& open = *variation_.unspecified;
    if (step.has(kRandom)) changeInPlace(result, [&](Tensor& host) { open.repeatBaseline(key, host); });
    if (step.has(kRounds | kComposite)) open.noteWhatCancels(key, toHost(result));
  }
  if (mode == Mode::Scrambled) scramble(step, key, result);
  if (mode == Mode::Perturbed) {
    if (holdsFloats(result) && step.traits != kExact) disturbResult(step, key, result);
    if (step.has(kRounds | kComposite) && result.has_storage() && isHalf(dtypeOfTensor(result)))
      roundedHalves_.emplace_back(result, false);
    disturbGradient(result);
    if (variation_.unspecified != nullptr) variation_.unspecified->compare(key, toHost(result));
    // Noise beyond the range of a type may well be cast to the same number in every run.
    if (variation_.unspecified != nullptr && step.has(kCasts))
      variation_.unspecified->markUndefined(key, undefinedCasts(step.hostOperands, typeOfTensor(result)));
  }
  if (!looksForHazards()) return;
  const TensorType type = typeOfTensor(result);
  std::vector<bool> undefined = step.has(kCasts) ? undefinedCasts(step.hostOperands, type) : std::vector<bool>();
  if (mode == Mode::Cautious && !undefined.empty()) throw EagerError("it casts a value that the type cannot hold");
  if (variation_.unspecified == nullptr) return;
  // A scan carries a value that was cast on to other elements.
  const bool spreads = !undefined.empty() && step.has(kComposite) && !step.isPointwise;
  undefined.resize(type.cellCount());
  for (size_t i = 0; i < undefined.size(); ++i) {
    if (spreads || step.isUndefined || (!step.overflows.empty() && step.overflows.at(index).at(i))) undefined[i] = true;
  }
  variation_.unspecified->record(key, step.owner, step.traits, step.hostOperands, toHost(result), undefined);
}

std::vector<at::Tensor> Stepper::step(const Node& node, const TensorsByName& tensors, const std::string& key,
                                      const Node& owner) {
  const Mode mode = variation_.mode;
  BoundCall call = bindCall(node, tensors, mode == Mode::Float64);
  if (mode == Mode::Plain) {
    invoke(call);
    return tensorsIn(call.stack);
  }
  const Step step = prepare(node, call, owner);
  // A tie decides where a gradient goes, also in an operator that shows no indices.
  const bool tiesMatter = step.has(kTies) && std::ranges::any_of(step.operands, &at::Tensor::requires_grad);
  const bool disturbs = mode == Mode::Perturbed && (step.has(kComposite) || tiesMatter);
  const auto undisturbed = disturbs && !call.facts.isMutable ? std::optional(call) : std::nullopt;
  const bool copies = mode > Mode::Plain && !step.has(kHidesAlias);
  const auto uncopied =
      copies && writes_ && !call.facts.isView && !call.facts.isMutable ? std::optional(call) : std::nullopt;
  if (copies) copyOperands(call, step, disturbs);
  const std::vector<at::Tensor> copied = uncopied ? tensorsIn(call.stack) : std::vector<at::Tensor>();
  const auto tied = mode == Mode::Perturbed && step.has(kTies) ? std::optional(call) : std::nullopt;
  const bool isClaimed =
      variation_.claimed != nullptr && &node == &owner && node.results.back() == variation_.claimed->result;
  const auto claimedCall = isClaimed ? std::optional(call) : std::nullopt;
  if (undisturbed) {
    invokeDisturbed(call, *undisturbed);
  } else if (mode == Mode::Contiguous && call.facts.isMutable) {
    invokeOnContiguousDestination(call);
  } else {
    invoke(call);
  }
  std::vector<at::Tensor> results = tensorsIn(call.stack);
  // Some operators are views without saying so, as atleast_2d is, and a later write has to reach the original.
  if (std::ranges::any_of(results, [&](const at::Tensor& result) { return isViewOfAny(result, copied); })) {
    invoke(call = *uncopied);
    return tensorsIn(call.stack);
  }
  if (tied) breakTies(*tied, step, results);
  if (claimedCall) adoptTiedIndices(*claimedCall, *variation_.claimed, results.back());

  for (size_t i = 0; i < results.size(); ++i) {
    at::Tensor& result = results[i];
    if (mode == Mode::Cautious && result.numel() > kMaxCautiousElements) throw EagerError("its result is too large");
    if (looksForHazards()) noteOverlap(result, step.operands);
    if (step.has(kHidesAlias)) hiddenAliases_.push_back(result);
    if (mode == Mode::Float64 && holdsFloats(result))
      result = result.to(result.is_complex() ? at::kComplexDouble : at::kDouble);
    const bool isPlainView =
        call.facts.isView && isViewOfAny(result, step.operands) && !step.has(kReadsStorage | kReadsBits);
    if (!isPlainView) treatResult(step, key + ' ' + std::to_string(i), i, result);
  }
  return results;
}

}  // namespace tensift
