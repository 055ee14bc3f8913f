#include "store/bug_status.h"

#include "support/release.h"
#include "targets/target_kind.h"

namespace tensift {
namespace {

// A release from before the bug says nothing about a fix.
bool showsFix(const Bug& bug, const Retest& retest, const std::string& byRelease) {
  return retest.status == kFixed && !isOlderRelease(retest.release, releaseIn(bug.environment, bug.target)) &&
         !isOlderRelease(byRelease, retest.release);
}

// The last retest on the newest release. Null if there is none.
const Retest* latestWord(const Bug& bug) {
  const Retest* latest = nullptr;
  for (const Retest& retest : bug.retests) {
    if (latest == nullptr || !isOlderRelease(retest.release, latest->release)) latest = &retest;
  }
  return latest;
}

// Whether it was marked after it had been seen to come back.
bool isReportedAgain(const Bug& bug, const std::string& release) {
  int64_t fixedAt = 0;
  for (const Retest& retest : bug.retests) {
    if (showsFix(bug, retest, release)) fixedAt = retest.at;
  }
  const auto showsReturn = [&](const Retest& retest) {
    return retest.status == kStillThere && retest.at > fixedAt && retest.at < bug.mark.at;
  };
  return bug.mark.status == kReported && std::ranges::any_of(bug.retests, showsReturn);
}

bool wasFixedBy(const Bug& bug, const std::string& release) {
  return std::ranges::any_of(bug.retests, [&](const Retest& retest) { return showsFix(bug, retest, release); });
}

}  // namespace

BugStatus statusOf(const Bug& bug) {
  if (bug.mark.status == kIgnored) return BugStatus::Ignored;
  if (bug.mark.status == kDuplicate || !bug.listedUnder.empty()) return BugStatus::Duplicate;
  if (const Retest* latest = latestWord(bug); latest != nullptr && wasFixedBy(bug, latest->release)) {
    if (latest->status == kFixed) return BugStatus::Fixed;
    if (latest->status == kStillThere && !isReportedAgain(bug, latest->release)) return BugStatus::CameBack;
  }
  if (bug.mark.status == kReported) return BugStatus::Reported;
  return bug.cause.known == nullptr ? BugStatus::New : BugStatus::Known;
}

bool isFixedIn(const Bug& bug, const std::string& release) {
  return statusOf(bug) == BugStatus::Fixed && wasFixedBy(bug, release);
}

std::string releaseIn(const Environment& environment, const TargetSpec& target) {
  const auto version = environment.find(std::string(target.kind().versionKey));
  return version == environment.end() ? target.release : version->second.substr(0, version->second.find('+'));
}

}  // namespace tensift
