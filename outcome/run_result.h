#pragma once

#include <optional>
#include <string>
#include <vector>

#include "graph/ir/tensor.h"

// What one side, eager or compiled, gave for a program.
namespace tensift {

struct Failure {
  // The exception's class, or the signal's name.
  std::string type;
  std::string message;
  // "file:function" without a line, which would change between releases. Empty where it would tell nothing.
  std::string frame{};
  std::string stage{};
  // The traceback, or the last words of a dead process.
  std::string trace{};
  bool processDied = false;
  // It came only with the uneven cotangents.
  bool isUneven = false;
  // What outcome/refusals.h needs to know of an exception beside its type and text.
  std::vector<std::string> traits{};
};

inline constexpr std::string_view kDeclinedByBuiltin = "declined by builtin";
// How a fallback starts that python/tensift/worker/fallbacks.py has seen.
inline constexpr std::string_view kBackendFellBack = "the backend fell back";

// Which of a program's results.
struct Slot {
  enum class Role { Output, Gradient, InputAfter };
  Role role = Role::Output;
  size_t call = 0;
  // Among the outputs or the inputs.
  size_t index = 0;
  // A gradient for the uneven cotangents, and not for ones.
  bool isUneven = false;

  bool operator==(const Slot&) const = default;
};

struct Observation {
  Slot slot;
  Tensor tensor;
  // The inputs and earlier outputs whose memory an output shares, if the side can tell. Outputs count on from inputs.
  std::optional<std::vector<size_t>> aliases{};
};

struct RunResult {
  std::optional<Failure> failure{};
  std::vector<Observation> observations{};
  // Why a part of the program was left to eager, if one was.
  std::string fallback{};

  const Observation* find(const Slot& slot) const;
  bool hasUnevenGradients() const;
};

// What eager computes in a program's first call, up to the error if there is one.
struct Trace {
  Values values;
  std::optional<Failure> failure{};
};

}  // namespace tensift
