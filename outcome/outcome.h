#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "outcome/run_result.h"

namespace tensift {

enum class Verdict { Ok, Crash, Mismatch, Timeout, Unsupported, Invalid, Inconclusive };
inline constexpr auto kVerdictNames =
    std::to_array<std::string_view>({"ok", "crash", "mismatch", "timeout", "unsupported", "invalid", "inconclusive"});

enum class Kind { Value, Gradient, DType, Shape, Aliasing, Mutation, SwallowedError };
inline constexpr auto kKindNames =
    std::to_array<std::string_view>({"value", "gradient", "dtype", "shape", "aliasing", "mutation", "swallowed-error"});

inline std::string_view nameOf(Verdict verdict) { return kVerdictNames[static_cast<size_t>(verdict)]; }
inline std::string_view nameOf(Kind kind) { return kKindNames[static_cast<size_t>(kind)]; }

inline constexpr std::string_view kEagerStage = "eager";

struct Mismatch {
  Kind kind = Kind::Value;
  Slot slot{};
  // Tolerances that the wrong result breaks and rounding does not.
  double rtol = 0;
  double atol = 0;
  // Eager disagrees with itself: on dense copies of the same values it gives another result.
  bool eagerAtFault = false;
};

// The judgement on one program.
struct Outcome {
  Verdict verdict = Verdict::Ok;
  // One line for a person.
  std::string message{};
  // For a crash or a timeout.
  std::optional<Failure> failure{};
  std::optional<Mismatch> mismatch{};
  // The bug is in how the compiler treats a program for which eager raises an error.
  bool eagerRejects = false;

  bool isBug() const {
    return verdict == Verdict::Crash || verdict == Verdict::Mismatch || verdict == Verdict::Timeout;
  }
  // Where the fault lies, as far as that is known.
  std::string stage() const;
  // "crash", "mismatch (value)".
  std::string label() const;
};

// "Type: what went wrong (in file:function)".
std::string describe(const Failure& failure);

// The line of a message that says what went wrong.
std::string headline(const Failure& failure);

Outcome failedWith(Verdict verdict, const Failure& failure);

}  // namespace tensift
