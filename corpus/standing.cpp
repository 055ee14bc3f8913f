#include "corpus/standing.h"

#include "corpus/known.h"
#include "support/release.h"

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

}  // namespace

bool wasFixedBy(const Bug& bug, const std::string& release) {
  return std::ranges::any_of(bug.retests, [&](const Retest& retest) { return showsFix(bug, retest, release); });
}

Standing standingOf(const Bug& bug) {
  if (bug.mark.status == kIgnored) return Standing::Ignored;
  if (bug.mark.status == kDuplicate || !bug.listedUnder.empty()) return Standing::Duplicate;
  if (const Retest* latest = latestWord(bug); latest != nullptr && wasFixedBy(bug, latest->release)) {
    if (latest->status == kFixed) return Standing::Fixed;
    if (latest->status == kStillThere && !isReportedAgain(bug, latest->release)) return Standing::CameBack;
  }
  if (bug.mark.status == kReported) return Standing::Reported;
  return findKnown(bug) == nullptr ? Standing::New : Standing::Known;
}

std::string releaseIn(const Environment& environment, const TargetSpec& target) {
  const auto version = environment.find(target.isTorch() ? "torch" : "libtorch");
  return version == environment.end() ? target.release : version->second.substr(0, version->second.find('+'));
}

}  // namespace tensift
