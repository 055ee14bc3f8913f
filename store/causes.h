#pragma once

#include "store/bug.h"

namespace tensift {

// Lists each bug under the first one with the same cause, by filling in `listedUnder` and `sameCause`. Nothing is
// stored, so a mark or a fix takes a bug out of its group again.
void groupByCause(std::vector<Bug>& bugs);

}  // namespace tensift
