#pragma once

#include "triage/experiment.h"

// Where in the compiler's source a bug may be; docs/fixing.md has the method.
namespace tensift {

// Adds the suspects and the excerpt to the finding's bisection, which has to be done.
void locate(Experiment& experiment);

// Puts first the suspects whose source is another in a build that passes.
void preferWhatDiffers(Finding& finding, const TargetSpec& fixed);

}  // namespace tensift
