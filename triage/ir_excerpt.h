#pragma once

#include "store/case.h"

namespace tensift {

// What the guilty pass has changed, or the guards, or the kernels. `ir` is that of Outcome. Empty if none applies.
IrExcerpt excerptOf(const Finding& bisected, const std::string& ir);

}  // namespace tensift
