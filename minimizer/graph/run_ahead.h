#pragma once

#include "minimizer/graph/reducer.h"

namespace tensift {

// Runs the pass with several candidates in work at once. It is rehearsed from its start as if every unknown candidate
// passed, until enough are known to come next; since most do pass, few runs are wasted.
void runAhead(void (*pass)(Reducer&), Reducer& reducer, const Subject& subject);

}  // namespace tensift
