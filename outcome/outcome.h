#pragma once

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "outcome/run_result.h"

namespace tensift {

enum class Verdict { Ok, Crash, Mismatch, Timeout, Unsupported, Invalid, Inconclusive };
inline constexpr auto kVerdictNames =
    std::to_array<std::string_view>({"ok", "crash", "mismatch", "timeout", "unsupported", "invalid", "inconclusive"});

// The last two are the lower classes.
enum class Kind { Value, Gradient, DType, Shape, Aliasing, Mutation, SwallowedError, Strides };
inline constexpr auto kKindNames = std::to_array<std::string_view>(
    {"value", "gradient", "dtype", "shape", "aliasing", "mutation", "swallowed-error", "strides"});

inline std::string_view nameOf(Verdict verdict) { return kVerdictNames[static_cast<size_t>(verdict)]; }
inline std::string_view nameOf(Kind kind) { return kKindNames[static_cast<size_t>(kind)]; }

inline constexpr std::string_view kEagerStage = "eager";
// Compiled code at work, or what is known of a process that died on the compiled side.
inline constexpr std::string_view kCompiledStage = "compiled";

// A run of elements around the worst one, in row-major order and as text.
struct Excerpt {
  Shape shape{};
  // The place of the first in the tensor.
  size_t start = 0;
  std::vector<std::string> eager{};
  std::vector<std::string> compiled{};
  // The places in the excerpt at which rounding does not explain the difference.
  std::vector<size_t> wrong{};
};

struct Mismatch {
  Kind kind = Kind::Value;
  Slot slot{};
  // Tolerances that the wrong result breaks and rounding does not.
  double rtol = 0;
  double atol = 0;
  // Eager disagrees with itself: on contiguous copies of the same values it gives another result.
  bool eagerAtFault = false;
  // The numbers are so small that the default tolerances of assert_close hide the error.
  bool isFaint = false;
  // How far the worst element is off, as a share of its size or of 1, and at most 1. Zero unless values differ.
  double error = 0;
  // The worst element in eager, compiled and in a float64 run, if it is a real number and there was such a run.
  std::optional<std::array<double, 3>> evidence{};
  // Empty unless values differ.
  Excerpt excerpt{};
  // Eager is at fault in another way: finite differences of its results do not give its gradient.
  bool contradictsSlope = false;
};

// Where builtin made wrong code: a pass, and the rewrite in it if one stands out.
struct Blame {
  std::string pass;
  std::string rewrite{};
};

// Lines of the compiler's source, by "file:function".
using Reached = std::map<std::string, std::vector<int>>;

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
  // What the compiler went through, if an override has looked: "decomposition gelu", "pass remove_noop_ops".
  std::vector<std::string> steps{};
  std::optional<Blame> blame{};
  // If an override has asked, the program at each stage, under a line "== NAME". Else a bug's Triton kernels.
  std::string ir{};
  // No comparison has shown it: a script fails by itself, and passes with compilation off.
  bool isScriptsOwn = false;
  // If it is the compiler that has declined the program, in the open: the name of the rule which says so.
  std::string refusal{};
  // If an override has asked.
  Reached reached{};

  bool isBug() const {
    return verdict == Verdict::Crash || verdict == Verdict::Mismatch || verdict == Verdict::Timeout;
  }
  bool isDeath() const { return failure && failure->processDied; }
  bool isFaint() const { return mismatch && mismatch->isFaint; }
  bool needsUnevenCotangents() const { return mismatch ? mismatch->slot.isUneven : failure && failure->isUneven; }
  // Whether a reduction may take it for that one: a gross error must not shrink until it looks like rounding.
  bool isAsPlainAs(const Outcome& original) const;
  // 0 for wrong results, crashes and hangs; the lower classes follow.
  int rank() const {
    return mismatch ? std::max(0, static_cast<int>(mismatch->kind) - static_cast<int>(Kind::Mutation)) : 0;
  }
  // Where the fault lies, as far as that is known.
  std::string stage() const;
  // "crash", "mismatch (value)".
  std::string label() const;
};

// "Type: what went wrong (in file:function)".
std::string describe(const Failure& failure);

// Whether an error of eager's blames PyTorch itself, and not the program.
inline bool isInternalAssertion(std::string_view message) {
  return message.find("INTERNAL ASSERT FAILED") != std::string_view::npos;
}

// The line of a message that says what went wrong.
std::string headline(const Failure& failure);

Outcome failedWith(Verdict verdict, const Failure& failure);

}  // namespace tensift
