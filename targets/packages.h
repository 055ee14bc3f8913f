#pragma once

#include "targets/target_spec.h"

namespace tensift {

// The Python packages that a target needs beside PyTorch go into tensift's cache, and never into the user's
// environment.

// Whether using the target would install nothing.
bool hasPackages(const TargetSpec& spec);

// The folder with those that its interpreter lacks, which is filled from PyPI the first time. Empty if it lacks none.
fs::path installPackages(const TargetSpec& spec);

}  // namespace tensift
