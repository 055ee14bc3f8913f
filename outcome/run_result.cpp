#include "outcome/run_result.h"

#include <algorithm>

namespace tensift {

const Observation* RunResult::find(const Slot& slot) const {
  const auto found = std::ranges::find(observations, slot, &Observation::slot);
  return found == observations.end() ? nullptr : &*found;
}

bool RunResult::hasUnevenGradients() const {
  return std::ranges::any_of(observations, [](const Observation& observation) { return observation.slot.isUneven; });
}

}  // namespace tensift
