#pragma once

#include "support/json.h"

namespace tensift {

// What one generator has contributed to a campaign. The names of the members are stored.
struct GeneratorTally {
  uint64_t programs = 0;
  // For making and running them, and not for triage.
  double cpuSeconds = 0;

  GeneratorTally& operator+=(const GeneratorTally& other) {
    programs += other.programs;
    cpuSeconds += other.cpuSeconds;
    return *this;
  }
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(GeneratorTally, programs, cpuSeconds)

}  // namespace tensift
