#include "oracle/eager/stepper.h"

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

// A formula may take in a factor or an epsilon early or late, and then other infinities meet. A norm's order is none.
bool takesHugeNumber(const BoundCall& call) {
  for (size_t i = 0; i < call.stack.size() && !call.facts.isPointwise; ++i) {
    const std::string& name = call.op.schema().arguments()[i].name();
    if (call.stack[i].isScalar() && name != "p" && name != "ord" &&
        !(std::abs(call.stack[i].toScalar().toComplexDouble()) <= std::sqrt(info(DType::F32).highest)))
      return true;
  }
  return false;
}

// A sum or a product of one number only casts it.
bool hasOneTerm(const Node& node, const std::vector<at::Tensor>& operands, unsigned traits) {
  if (operands.size() != 1 || operands.front().numel() != 1 ||
      (traits & ~(kMultiplies | kCasts)) != (kComposite | kProportional))
    return false;
  const Operator* row = findOperator(node.op);
  return row != nullptr && row->accumulates();
}

// An infinite weight may be multiplied in before or after the mean is taken away.
bool hasFiniteWeights(const std::vector<at::Tensor>& operands) {
  return std::all_of(operands.begin() + 1, operands.end(),
                     [](const at::Tensor& weight) { return toHost(weight).isFinite(); });
}

// How many results a perturbed run may set to zero for having cancelled. Some runs stop early, since the leap that a
// zero causes in a later result looks like cancelling too, and would be wiped out.
size_t zeroingsIn(uint64_t run) {
  if (run % 4 != 2) return 0;
  return run % 8 == 2 ? SIZE_MAX : 1 + (run / 8 % 3);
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

// A compiler computes a formula of halves in float32, where some of eager's round to halves at each step.
void Stepper::invokeWidened(BoundCall& call, const BoundCall& undisturbed) const {
  const auto holdsHalves = [](const at::Tensor& tensor) { return isHalf(dtypeOfTensor(tensor)); };
  BoundCall wide = call;
  invokeDisturbed(call, undisturbed);
  const std::vector<at::Tensor> results = tensorsIn(call.stack);
  if (!call.stack.front().isTensor() || results.size() != 1 || !holdsHalves(results.front())) return;
  for (c10::IValue& value : wide.stack) {
    if (value.isTensor() && value.toTensor().defined() && holdsHalves(value.toTensor()))
      value = value.toTensor().to(at::kFloat);
  }
  invokeDisturbed(wide, undisturbed);
  call.stack.front() = wide.stack.front().toTensor().to(results.front().scalar_type());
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
  for (auto written = arguments.begin(); written != arguments.begin() + std::ssize(owner.results); ++written) {
    const auto isInTheWay = [&](const at::Tensor& other) { return overlap(*written, other); };
    if (std::any_of(written + 1, arguments.end(), isInTheWay)) meetOverlappingWrite(owner);
  }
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
  if (mode == Mode::Perturbed && hasOneTerm(node, step.operands, step.traits)) step.traits = kRounds | kCasts;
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
  step.isUndefined |= step.has(kComposite) && takesHugeNumber(call);
  // Ties cannot be broken by a second call if that one writes too.
  step.isUndefined |= step.has(kIndicesOnly) && call.facts.isMutable;
  const auto invokeProbe = [&](BoundCall& probe) { invoke(probe); };
  if (!isHuge && step.has(kMultiplies)) step.overflows = cellsThatMayOverflowMidway(call, invokeProbe);
  if (!isHuge || step.isUndefined) return step;
  step.overflows = cellsThatMayOverflow(call, invokeProbe);
  step.isUndefined = step.overflows.empty();
  return step;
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
    lowerPrecision(result);
    const bool mayStayWide = isHalf(dtypeOfTensor(result)) || (variation_.fusesProducts && step.isPointwise);
    if (step.has(kRounds | kComposite) && result.has_storage() && mayStayWide) rounded_.emplace_back(result, false);
    // The gradient of a gather is a scatter.
    const double places = step.placesOfScatter(result.numel());
    disturbGradient(result, places > 1 ? std::optional(dtypeOfTensor(result)) : std::nullopt, places);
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
      variation_.claimed != nullptr && owner.callees().empty() && node.results.back() == variation_.claimed->result;
  const auto claimedCall = isClaimed ? std::optional(call) : std::nullopt;
  if (undisturbed) {
    // A second draw would shift the random numbers that follow.
    const bool widens = variation_.seed % 3 == 1 && !step.has(kRandom);
    widens ? invokeWidened(call, *undisturbed) : invokeDisturbed(call, *undisturbed);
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
