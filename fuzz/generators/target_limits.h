#pragma once

#include "support/json.h"
#include "targets/batch.h"
#include "targets/target_spec.h"

namespace tensift {

// What generators need to know of the target that their programs are for.
struct TargetLimits {
  // It would not check a backward pass.
  bool lacksGradients = false;
  // Another backend would be handed them too, and may refuse them.
  bool takesInductorOptions = true;
  // Its inputs may be wrapped in a tensor subclass.
  bool takesSubclasses = true;
  // It follows the marks of single dimensions.
  bool readsMarks = true;
  // Of a program with symbolic sizes. Many are worth it only where a call costs far less than a compile.
  size_t callsAtOtherSizes = 16;
  // And so for calls on other ordinary values.
  bool hasCheapCalls = true;
  // Of the usual chances. A situation takes as long to make as the program, which only a fast target notices.
  double shareOfSituations = 1;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TargetLimits, lacksGradients, takesInductorOptions, takesSubclasses, readsMarks,
                                   callsAtOtherSizes, hasCheapCalls, shareOfSituations)

inline TargetLimits limitsOf(const Capabilities& can, bool isForInference) {
  TargetLimits limits{.lacksGradients = can.lacksGradients || isForInference,
                      .takesInductorOptions = can.takesInductorOptions,
                      .takesSubclasses = can.buildsKernels && !can.isDeployed,
                      .readsMarks = !can.isDeployed,
                      .hasCheapCalls = !can.simulatesGpu && !can.isDeployed};
  if (can.simulatesGpu) limits.callsAtOtherSizes = kManyCalls - 1;
  if (can.isDeployed) limits.callsAtOtherSizes = 2;
  return limits;
}

}  // namespace tensift
