#pragma once

#include "outcome/outcome.h"
#include "support/json.h"

namespace tensift {

// What a repro compares, in Python. A graph's repro and a script's both take it from here.
struct ReproCheck {
  // That of the mismatch. Empty for a crash, which needs no check.
  std::string kind{};
  // A definition that `aspect` needs.
  std::string helper{};
  // What to look at in the tensor {x}, beside the list {others} of other tensors. Empty for its values.
  std::string aspect{};
  // On the variables `actual` and `expected`.
  std::string assertion{};

  std::string aspectOf(const std::string& tensor, const std::string& others) const;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ReproCheck, kind, helper, aspect, assertion)

ReproCheck checkFor(const Outcome& outcome, bool isPythonValue = false);

}  // namespace tensift
