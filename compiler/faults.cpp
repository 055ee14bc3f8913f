#include "compiler/faults.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <ranges>

#include "support/error.h"

namespace tensift::compiler {
namespace {

constexpr std::string_view kSilent = "wrong value";
constexpr std::string_view kAssertion = "assertion";

// clang-format off
constexpr auto kFaults = std::to_array<FaultInfo>({
    {Fault::RollDirection, "roll-direction", "decompose", kSilent, "roll drops the sign of its shift"},
    {Fault::PoolOverhang, "pool-overhang", "decompose", kSilent, "an average counts the part of its window that hangs over the padding"},
    {Fault::UnstableDescent, "unstable-descent", "decompose", kSilent, "a descending argsort is the ascending one reversed, ties included"},
    {Fault::ZeroRemainder, "zero-remainder", "decompose", kSilent, "remainder moves even a zero to the side of its divisor"},
    {Fault::EmptyRepeat, "empty-repeat", "decompose", kAssertion, "repeat divides by the extent of an empty dimension"},
    {Fault::ShiftedDuplicate, "shifted-duplicate", "decompose", kSilent, "two inputs on one storage count as one, whatever their offsets"},
    {Fault::SparseEscape, "sparse-escape", "functionalize", kAssertion, "a sparse value has no storage, and gets no functional version"},
    {Fault::LeftoverCopy, "leftover-copy", "functionalize", kAssertion, "a copy_ into a permuted layout stays in the graph"},
    {Fault::StaleView, "stale-view", "functionalize", kSilent, "a view of a view is used again after its base was written"},
    {Fault::AliasedInputs, "aliased-inputs", "functionalize", kSilent, "the first input on a storage is taken to be alone there"},
    {Fault::DeferredCopy, "deferred-copy", "functionalize", kSilent, "a copy of an input is taken when it is first read, past a write to that input"},
    {Fault::ReturnedIntermediate, "returned-intermediate", "differentiate", kSilent, "a value that is returned gets no gradient from its other users"},
    {Fault::RecomputedAfterWrite, "recomputed-after-write", "differentiate", kSilent, "the backward pass computes a value again from an input that was written since"},
    {Fault::ConstantSum, "constant-sum", "fold", kSilent, "the sum of a constant counts only the last of its dimensions"},
    {Fault::ConstantSelect, "constant-select", "fold", kAssertion, "a select with a constant condition forgets to broadcast"},
    {Fault::TimesZero, "times-zero", "simplify", kSilent, "x * 0 becomes 0 for floats too, which loses NaN"},
    {Fault::CastChain, "cast-chain", "simplify", kSilent, "a cast between integers of other signedness counts as lossless"},
    {Fault::CancelledOperand, "cancelled-operand", "simplify", kSilent, "(a - b) - b cancels as (a + b) - b does"},
    {Fault::IdentityView, "identity-view", "simplify", kAssertion, "two views that leave the indices alone count as none, whatever the shape"},
    {Fault::ScanKey, "scan-key", "cse", kSilent, "two scans of one operand count as one, whatever they combine by"},
    {Fault::SortKey, "sort-key", "cse", kSilent, "two sorts of one operand count as one, whatever their direction"},
    {Fault::SunkViews, "sunk-views", "combine", kSilent, "the views of two operands count as one if their first indices agree"},
    {Fault::SunkCondition, "sunk-condition", "combine", kSilent, "a select's condition is taken to be viewed as its values are"},
    {Fault::CancelledViews, "cancelled-views", "combine", kSilent, "view(a + b) - view(b) cancels whatever the two views are"},
    {Fault::HoistedOperator, "hoisted-operator", "combine", kSilent, "both sides of a select share one operator although their second operands differ"},
    {Fault::NestedSelect, "nested-select", "combine", kSilent, "two selects become one whichever side of the inner one is the shared value"},
    {Fault::KnownSign, "known-sign", "combine", kSilent, "the difference of two values that are not negative is taken to be neither"},
    {Fault::MergedReductions, "merged-reductions", "combine", kSilent, "two reductions become one under any arithmetic, and not only their own"},
    {Fault::MergedScans, "merged-scans", "combine", kSilent, "two scans become one under any arithmetic, and not only their own"},
    {Fault::NegatedReduction, "negated-reduction", "combine", kSilent, "a maximum over a negated reduction joins it although that is no minimum"},
    {Fault::HoistedInvariant, "hoisted-invariant", "combine", kSilent, "a term that is the same all through a sum is added once"},
    {Fault::ForwardedWrite, "forwarded-write", "combine", kSilent, "a read of a temporary gets what was written there, past a later write"},
    {Fault::OverwrittenWrite, "overwritten-write", "combine", kSilent, "a write to a temporary is dropped for a shorter one that starts at the same place"},
    {Fault::DeadIndex, "dead-index", "dce", kAssertion, "only a gather's first index tensor keeps its producer alive"},
    {Fault::SymbolicLayout, "symbolic-layout", "lower", kAssertion, "a symbolic size reaches the static layout of an out variant"},
    {Fault::ConstantIndex, "constant-index", "fuse", kAssertion, "fusing into a loop of fewer ranges expects a variable in every index"},
    {Fault::EpilogueRanges, "epilogue-ranges", "fuse", kSilent, "two reductions share an epilogue if they have as many inner ranges"},
    {Fault::NestedReduction, "nested-reduction", "fuse", kAssertion, "a reduction is fused into the terms of another with equal ranges"},
    {Fault::ModuloBound, "modulo-bound", "simplify-indices", kSilent, "x % n becomes x when x may be n"},
    {Fault::UnevenFraction, "uneven-fraction", "simplify-indices", kSilent, "(c * x + r) / n becomes x / (n / c) although c does not divide n"},
    {Fault::InverseOrder, "inverse-order", "reorder-loops", kSilent, "inner variables are renamed by the new order, and not by its inverse"},
    {Fault::WrongStride, "wrong-stride", "merge-loops", kSilent, "loops merge although the outer stride leaves a gap after the inner range"},
    {Fault::SiblingOrder, "sibling-order", "fuse-siblings", kAssertion, "a loop moves up past the sort whose result it reads"},
    {Fault::LiveBuffer, "live-buffer", "reuse-buffers", kSilent, "a reduction writes to a buffer that it is still reading"},
    {Fault::LiveOperand, "live-operand", "reuse-buffers", kSilent, "a buffer is recycled although an opaque call is still to read it"},
    {Fault::MissingGuard, "missing-guard", "guards", kSilent, "only guards on equal sizes are checked, and not those on their order"},
    {Fault::StaleNumber, "stale-number", "guards", kSilent, "a later call with another number gets the code for the first"},
    {Fault::StaleLayout, "stale-layout", "guards", kSilent, "a later call with other strides gets the code for the first"},
    {Fault::FreedOutput, "freed-output", "interpret", "dead process", "a sort that is the last to read its keys frees them, although they are also an output"},
    {Fault::VectorTail, "vector-tail", "jit", kSilent, "the lanes past the end of a reduction hold 0, and not its identity"},
    {Fault::UniformLoad, "uniform-load", "jit", kSilent, "a load without a fixed stride is taken to be the same in all lanes"},
});
// clang-format on
static_assert(kFaults.size() == static_cast<size_t>(Fault::Count));

}  // namespace

std::span<const FaultInfo> allFaults() { return kFaults; }

FaultSet::FaultSet(const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    const auto* row = std::ranges::find(kFaults, name, &FaultInfo::name);
    if (row != kFaults.end()) {
      planted_.set(static_cast<size_t>(row->fault));
    } else if (name == "all") {
      planted_.set();
    } else {
      throw InputError(fmt::format("there is no fault '{}'; choose from {}, or all", name,
                                   fmt::join(kFaults | std::views::transform(&FaultInfo::name), ", ")));
    }
  }
}

}  // namespace tensift::compiler
