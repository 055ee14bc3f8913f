#include "oracle/judge/judge.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "graph/ops/catalogue.h"
#include "oracle/eager/allocator.h"
#include "oracle/judge/compare_values.h"
#include "outcome/refusals.h"
#include "outcome/signature.h"

namespace tensift {
namespace {

// In cells of inputs and outputs.
constexpr size_t kLargeProgram = 100'000;

std::string describeSlot(const Graph& graph, const Slot& slot) {
  const std::string call = graph.callCount() > 1 ? fmt::format(" in call {}", slot.call + 1) : "";
  if (slot.role == Slot::Role::Output) return fmt::format("output '{}'{}", graph.outputs[slot.index], call);
  const std::string& input = graph.inputs[slot.index].name;
  return slot.role == Slot::Role::Gradient
             ? fmt::format("the gradient of '{}'{}{}", input, slot.isUneven ? " for an uneven cotangent" : "", call)
             : fmt::format("input '{}' afterwards{}", input, call);
}

std::string describeAliases(const Graph& graph, const std::vector<size_t>& aliases) {
  const size_t inputs = graph.inputs.size();
  std::set<std::string> names;
  for (const size_t index : aliases)
    names.insert(index < inputs ? graph.inputs[index].name : graph.outputs[index - inputs]);
  return names.empty() ? "has memory of its own" : fmt::format("shares memory with '{}'", fmt::join(names, "', '"));
}

Outcome differ(const Graph& graph, Kind kind, const Slot& slot, const std::string& eager, const std::string& compiled) {
  return {Verdict::Mismatch,
          fmt::format("{}: eager {}, compiled {}", describeSlot(graph, slot), eager, compiled),
          {},
          Mismatch{kind, slot}};
}

bool hasUnspecifiedShape(const Slot& slot, ReferenceRuns& references) {
  const Observation* baseline = references.baseline().find(slot);
  // With another shape, a later operator may reject its operands, so that the run has no result to show.
  const auto hasOtherShape = [&](const RunResult& rerun) {
    const Observation* other = rerun.find(slot);
    if (other == nullptr || baseline == nullptr) return references.unspecifiedOperatorBehind(slot) != nullptr;
    return other->tensor.type.shape != baseline->tensor.type.shape;
  };
  return references.anyRerun(hasOtherShape);
}

Outcome compareTypes(const Graph& graph, const Observation& want, const Observation& got, ReferenceRuns& references) {
  const TensorType& wanted = want.tensor.type;
  const TensorType& given = got.tensor.type;
  if (wanted == given) return {};
  if (wanted.dtype == given.dtype && hasUnspecifiedShape(want.slot, references)) {
    return {Verdict::Inconclusive,
            describeSlot(graph, got.slot) + ": its shape depends on values that have no one right answer"};
  }
  return differ(graph, wanted.shape != given.shape ? Kind::Shape : Kind::DType, got.slot, formatType(wanted),
                formatType(given));
}

bool hidesAnAlias(const Graph& graph) {
  return std::ranges::any_of(graph.nodes, [](const Node& node) { return (traitsOf(node) & kHidesAlias) != 0; });
}

Outcome compareAliases(const Graph& graph, const Observation& want, const Observation& got, ReferenceRuns& references) {
  if (references.unpromised().aliasing || !want.aliases || !got.aliases || *want.aliases == *got.aliases) return {};
  if (hidesAnAlias(graph)) return {Verdict::Inconclusive, "aliasing differs beside an operator that hides an alias"};
  return differ(graph, Kind::Aliasing, got.slot, describeAliases(graph, *want.aliases),
                describeAliases(graph, *got.aliases));
}

Outcome compareElements(const Graph& graph, const Observation& want, const Observation& got,
                        ReferenceRuns& references) {
  if (want.tensor.type != got.tensor.type) return {};
  Outcome outcome = compareValues(got.slot, want.tensor, got.tensor, references);
  if (outcome.verdict != Verdict::Ok)
    outcome.message = fmt::format("{}: {}", describeSlot(graph, got.slot), outcome.message);
  return outcome;
}

// The stride of a dimension of one element, and those of an empty tensor, address nothing.
Outcome compareStrides(const Graph& graph, const Observation& want, const Observation& got, ReferenceRuns& references) {
  if (references.unpromised().strides) return {};
  const Tensor& eager = want.tensor;
  const Tensor& compiled = got.tensor;
  if (got.slot.role != Slot::Role::Output || eager.type != compiled.type || eager.cells.empty()) return {};
  for (size_t d = 0; d < std::min(eager.strides.size(), compiled.strides.size()); ++d) {
    if (eager.type.shape[d] == 1 || eager.strides[d] == compiled.strides[d]) continue;
    return differ(graph, Kind::Strides, got.slot,
                  fmt::format("{} with strides {}", formatType(eager.type), eager.strides),
                  fmt::format("{}", compiled.strides));
  }
  return {};
}

// The gravest first.
constexpr std::array kComparisons{compareTypes, compareElements, compareAliases, compareStrides};

bool isEagersOwnBug(const Failure& failure) {
  return failure.processDied || failure.type == kStrayWrite || isInternalAssertion(failure.message);
}

Outcome judgeRejectedProgram(const Failure& eager, const RunResult& compiled, ReferenceRuns& references) {
  if (isEagersOwnBug(eager) || references.unpromised().errors) return judgeEagerFailure(eager);
  if (compiled.failure && compiled.failure->processDied) {
    return {Verdict::Crash, describe(*compiled.failure), compiled.failure, {}, true};
  }
  if (compiled.failure) return judgeEagerFailure(eager);
  if (references.baseline().failure && references.anyRerun([](const RunResult& rerun) { return !rerun.failure; })) {
    return {Verdict::Inconclusive, "whether eager raises an error depends on values that have no one right answer"};
  }
  return {Verdict::Mismatch,
          "the compiled program returns, where eager raises " + describe(eager),
          {},
          Mismatch{Kind::SwallowedError},
          true};
}

Outcome judgeCompiledFailure(const Graph& graph, const Failure& failure, ReferenceRuns& references) {
  if (std::optional<Outcome> refusal = judgeRefusal(failure)) return *refusal;
  if (std::ranges::any_of(graph.inputs, &Input::isOverwritten) &&
      failure.message.find("has been modified by an inplace operation") != std::string::npos) {
    return {Verdict::Unsupported, "autograd refuses, as it should, a backward pass whose saved input is overwritten"};
  }
  if (references.refusesBackward()) {
    return {Verdict::Unsupported,
            "the compiler differentiates ahead of time, and eager cannot differentiate this program either: " +
                describe(failure)};
  }
  // An index or a divisor may be in range in one correct run, and not in another.
  const auto raises = [](const RunResult& rerun) { return rerun.failure.has_value(); };
  if (failure.stage == kCompiledStage && !raises(references.baseline()) && references.anyRerun(raises)) {
    return {Verdict::Inconclusive, "eager raises an error too when it rounds differently: " + describe(failure)};
  }
  return failedWith(Verdict::Crash, failure);
}

Outcome compareRuns(const Graph& graph, const RunResult& eager, const RunResult& compiled, ReferenceRuns& references) {
  if (eager.failure) return judgeRejectedProgram(*eager.failure, compiled, references);
  if (compiled.failure) return judgeCompiledFailure(graph, *compiled.failure, references);
  Outcome result{Verdict::Ok, "eager and compiled agree"};
  if (!compiled.fallback.empty()) {
    result = {Verdict::Unsupported, "left to eager: " + compiled.fallback};
    result.refusal = reasonOf(result);
  }
  for (const auto compare : kComparisons) {
    for (const Observation& got : compiled.observations) {
      if (got.slot.role == Slot::Role::InputAfter && references.unpromised().writes) continue;
      const Observation* want = eager.find(got.slot);
      Outcome outcome = want == nullptr ? Outcome{} : compare(graph, *want, got, references);
      if (outcome.verdict == Verdict::Mismatch) return outcome;
      if (outcome.verdict != Verdict::Ok) result = std::move(outcome);
    }
  }
  return result;
}

bool isLarge(const RunResult& eager) {
  size_t cells = 0;
  for (const Observation& observation : eager.observations) cells += observation.tensor.cells.size();
  return cells > kLargeProgram;
}

// The judge keeps every rerun, and a model's weights would be in each.
RunResult withoutUndisputed(RunResult rerun, const RunResult& eager, const RunResult& compiled) {
  std::erase_if(rerun.observations, [&](const Observation& observation) {
    const Observation* want = eager.find(observation.slot);
    const Observation* got = compiled.find(observation.slot);
    return want == nullptr || got == nullptr ||
           (want->tensor.type == got->tensor.type && want->tensor.cells == got->tensor.cells);
  });
  return rerun;
}

}  // namespace

Outcome judgeEagerFailure(const Failure& failure) {
  if (isEagersOwnBug(failure)) return failedWith(Verdict::Crash, failure);
  return {Verdict::Invalid, "eager rejects the program: " + describe(failure)};
}

Judge::Judge(const Graph& graph, const RunResult& eager, const Rerun& rerun, JudgeOptions options)
    : graph_(graph),
      eager_(eager),
      rerun_(rerun),
      options_(std::move(options)),
      frugal_([this](const Graph& program, Variation variation) { return rerunFrugally(program, variation); }),
      references_(graph, frugal_, options_, isLarge(eager)) {}

RunResult Judge::rerunFrugally(const Graph& program, Variation variation) const {
  variation.withUneven = eager_.hasUnevenGradients();
  variation.approximates = options_.unpromised.smallNumbers;
  variation.computesIn = options_.unpromised.precision;
  variation.fusesProducts = options_.isOnGpu;
  RunResult result = rerun_(program, variation);
  return isLarge(eager_) ? withoutUndisputed(std::move(result), eager_, *compiled_) : std::move(result);
}

Outcome Judge::operator()(const RunResult& compiled) {
  compiled_ = &compiled;
  Outcome outcome = compareRuns(graph_, eager_, compiled, references_);
  const bool isAccusation = outcome.isBug() && !(outcome.failure && outcome.failure->processDied) && !eager_.failure;
  if (const Node* write = isAccusation ? references_.overlappingWrite() : nullptr) {
    return {Verdict::Inconclusive,
            fmt::format("{} writes to memory that overlaps, which PyTorch leaves undefined", write->op)};
  }
  return outcome;
}

}  // namespace tensift
