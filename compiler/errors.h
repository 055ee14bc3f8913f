#pragma once

#include <source_location>
#include <stdexcept>

namespace tensift::compiler {

// The compiler declines a whole program, in the open.
struct Unsupported : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// A rule does not cover this form of its operator, which then becomes an opaque call.
struct NoRule : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// One of the compiler's own invariants does not hold: always a bug.
struct InternalError : std::logic_error {
  InternalError(const char* invariant, const std::source_location& where)
      : std::logic_error(invariant), location(where) {}
  std::source_location location;
};

[[noreturn, gnu::noinline]] inline void fail(const char* invariant, const std::source_location& where) {
  throw InternalError(invariant, where);
}

inline void require(bool holds, const char* invariant,
                    const std::source_location& where = std::source_location::current()) {
  if (!holds) fail(invariant, where);
}

}  // namespace tensift::compiler
