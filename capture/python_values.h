#pragma once

#include "oracle/judge/tolerances.h"
#include "support/json.h"

namespace tensift {

struct WeighedValue {
  Difference difference = Difference::Gross;
  // How far its numbers are off at most, as a share of their size or of 1.
  double share = 0;
  // Only numbers differ, so shaken runs can tell more.
  bool isNumeric = false;
};

// For a Python value that differs: its descriptions `eager` and `compiled`, and those of any `shaken` runs. `precision`
// is the narrowest dtype that the function uses.
WeighedValue weighValue(const Json& told, DType precision);

}  // namespace tensift
