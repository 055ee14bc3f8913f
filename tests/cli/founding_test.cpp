#include "tests/founding.h"

namespace tensift {
namespace {

TEST_F(Founding, EachCrashesTheOldReleaseAndNotTheNew) {
  for (const FoundingBug& bug : kFoundingBugs) {
    for (const char* release : {"2.9.1", "2.14.1"}) expectRightVerdict(bug, release);
  }
}

TEST_F(Founding, OneIsDugUpFromThirtyOtherOperators) { expectDugUp(kFoundingBugs.front()); }

}  // namespace
}  // namespace tensift
