#pragma once

#include <bitset>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// Faults that can be switched on, so that the fuzzer has bugs to find whose cause is known.
namespace tensift::compiler {

// clang-format off
enum class Fault {
  RollDirection, PoolOverhang, UnstableDescent, ZeroRemainder, EmptyRepeat, ShiftedDuplicate,
  SparseEscape, LeftoverCopy, StaleView, AliasedInputs, DeferredCopy,
  ReturnedIntermediate, RecomputedAfterWrite,
  ConstantSum, ConstantSelect,
  TimesZero, CastChain, CancelledOperand, IdentityView,
  ScanKey, SortKey,
  SunkViews, SunkCondition, CancelledViews, HoistedOperator, NestedSelect, KnownSign,
  MergedReductions, MergedScans, NegatedReduction, HoistedInvariant, ForwardedWrite, OverwrittenWrite,
  DeadIndex,
  SymbolicLayout,
  ConstantIndex, EpilogueRanges, NestedReduction,
  ModuloBound, UnevenFraction,
  InverseOrder,
  WrongStride,
  SiblingOrder,
  LiveBuffer, LiveOperand,
  MissingGuard, StaleNumber, StaleLayout,
  FreedOutput,
  VectorTail, UniformLoad,
  Count,
};
// clang-format on

struct FaultInfo {
  Fault fault;
  std::string_view name;
  std::string_view pass;
  std::string_view symptom;
  std::string_view description;
};

std::span<const FaultInfo> allFaults();

class FaultSet {
 public:
  FaultSet() = default;
  // Takes "all" too. Throws InputError for a name that is no fault.
  explicit FaultSet(const std::vector<std::string>& names);

  bool has(Fault fault) const { return planted_[static_cast<size_t>(fault)]; }

 private:
  std::bitset<static_cast<size_t>(Fault::Count)> planted_;
};

}  // namespace tensift::compiler
