#pragma once

#include <stdexcept>

namespace tensift {

// The user's file or command line is wrong: exit status 2.
struct InputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Something that tensift needs is missing or broken: exit status 3.
struct SetupError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace tensift
