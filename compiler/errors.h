#pragma once

#include <source_location>
#include <stdexcept>
#include <string>

namespace tensift::compiler {

// The compiler declines a program in the open.
struct Unsupported : std::runtime_error {
  using std::runtime_error::runtime_error;
  // The position of the first node that it cannot compile.
  size_t node = 0;
};

// One of the compiler's own invariants does not hold: always a bug.
struct InternalError : std::logic_error {
  InternalError(const char* invariant, const std::source_location& where)
      : std::logic_error(invariant), location(where) {}
  std::source_location location;
};

inline void require(bool holds, const char* invariant,
                    const std::source_location& where = std::source_location::current()) {
  if (!holds) throw InternalError(invariant, where);
}

}  // namespace tensift::compiler
