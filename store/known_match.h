#pragma once

#include "corpus/known.h"
#include "store/bug.h"

namespace tensift {

// Null for a bug that is new, and for one that has come back in a release that was free of it.
const KnownBug* findKnown(const Bug& bug);

}  // namespace tensift
