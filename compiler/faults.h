#pragma once

#include <array>
#include <bitset>
#include <string>
#include <string_view>
#include <vector>

// Slips that can be switched on, so that the fuzzer has bugs to find whose cause is known.
namespace tensift::compiler {

enum class Fault { ConstantIndex, RollDirection, FreedOutput };

struct FaultInfo {
  Fault fault;
  std::string_view name;
  std::string_view pass;
  std::string_view symptom;
  std::string_view description;
};

inline constexpr auto kFaults = std::to_array<FaultInfo>({
    {Fault::ConstantIndex, "constant-index", "fuse", "assertion",
     "fusion expects a loop variable in every index of a load"},
    {Fault::RollDirection, "roll-direction", "decompose", "wrong value", "roll drops the sign of its shift"},
    {Fault::FreedOutput, "freed-output", "interpret", "dead process",
     "a buffer is freed after its last reader, although it is also an output"},
});

class FaultSet {
 public:
  FaultSet() = default;
  // Takes "all" too. Throws InputError for a name that is no fault.
  explicit FaultSet(const std::vector<std::string>& names);

  bool has(Fault fault) const { return planted_[static_cast<size_t>(fault)]; }

 private:
  std::bitset<kFaults.size()> planted_;
};

}  // namespace tensift::compiler
