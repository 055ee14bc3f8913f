#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tensift {

// How far Inductor goes before an FX graph runs in place of generated code, from the cheapest on.
inline constexpr std::string_view kDecompositionStage = "decomposition";
inline constexpr std::string_view kPassesStage = "passes";
inline constexpr std::string_view kLoweringStage = "lowering";
inline constexpr std::string_view kSchedulingStage = "scheduling";
inline constexpr std::string_view kCodegenStage = "codegen";
// Triton kernels run, but none is built for the device.
inline constexpr std::string_view kInterpreterStage = "interpreter";

// What is done otherwise than in torch.compile, to save time. Each takes in the one before it.
enum class Shortcut {
  None,
  // C++ kernels are built by clang without optimization, where there is one.
  QuickBuild,
  // Dynamo is left out where it would only write the operators down.
  LateEntry,
};

// A change to the compiler or the judge for one run, which saves time or shows what is at fault. By default there is
// none.
struct RunOverrides {
  // One of those above, or for builtin the last back end to run, without LLVM's own passes.
  std::string stopAfter{};
  // Steps to leave out: of an outcome's `steps`, or passes of builtin.
  std::vector<std::string> without{};
  // Keywords for torch.compile as a call in Python has them, which win over the program's own.
  std::string keywords{};
  // In a fork of the interpreter, so that a death costs no new one and a damaged heap goes with its program.
  bool forks = false;
  Shortcut shortcut = Shortcut::None;
  // For the judge.
  bool limitsReruns = false;
  bool dumpsIr = false;
  bool tracesLines = false;
  // For a script, a Python statement that runs before each call of a compiled function.
  std::string setup{};
};

}  // namespace tensift
