#include "tests/reference_bugs.h"

namespace tensift {
namespace {

TEST_F(ReferenceBugs, EachCrashesTheOldReleaseAndNotTheNew) {
  for (const ReferenceBug& bug : kReferenceBugs) {
    for (const char* release : {"2.9.1", "2.14.1"}) expectRightVerdict(bug, release);
  }
}

TEST_F(ReferenceBugs, OneIsDugUpFromThirtyOtherOperators) { expectDugUp(kReferenceBugs.front()); }

}  // namespace
}  // namespace tensift
