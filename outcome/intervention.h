#pragma once

#include <string>

#include "outcome/run_overrides.h"

namespace tensift {

// One change to the compiler.
struct Intervention {
  enum class Kind {
    // Each of these two has a name of RunOverrides.
    StopAfter,
    Skip,
    // A keyword of torch.compile, or one of its `options`, with a value in Python.
    Keyword,
    Option,
    // For a script: the name is Python that runs before each call of a compiled function.
    Statement,
    // These two only look: at the lines that the compiler runs, and at the program after each stage.
    TraceLines,
    DumpIr,
  };
  Kind kind = Kind::Skip;
  std::string name{};
  std::string value{};

  auto operator<=>(const Intervention&) const = default;

  // As a user would give it: `dynamic=False`, `--without fuse`.
  std::string spelled() const;
  void applyTo(RunOverrides& overrides) const;
};

}  // namespace tensift
