#include "triage/retest.h"

#include "reports/markdown/bug_files.h"
#include "store/bug_status.h"
#include "support/clock.h"
#include "support/release.h"
#include "triage/bisect.h"
#include "triage/triage.h"

namespace tensift {
namespace {

// A program that is now rejected or cannot be judged has not been shown to work.
std::string_view statusOf(const Bug& bug, const Variant& variant) {
  if (variant.failsAlike) return kStillThere;
  const bool isRightToReject = bug.outcome.eagerRejects || bug.outcome.stage() == kEagerStage;
  const bool isGone = variant.verdict == Verdict::Ok || variant.verdict == Verdict::Unsupported ||
                      (variant.verdict == Verdict::Invalid && isRightToReject);
  return isGone ? kFixed : kChanged;
}

// Another backend, or one with a pass left out, knows nothing of a fix.
bool isOwnCompiler(const Bug& bug, const TargetSpec& spec) {
  const TargetSpec& own = bug.target;
  if (bug.outcome.stage() == kEagerStage) return spec.name == own.name && spec.settings.device == own.settings.device;
  return spec.compiler() == own.compiler() && spec.without == own.without &&
         (spec.builtinBackend.empty() || spec.builtinBackend == own.builtinBackend);
}

void noteRelease(Store& store, Bug bug, const Variant& variant) {
  std::vector<Variant>& releases = bug.bisection.releases;
  std::erase_if(releases, [&](const Variant& known) { return known.name == variant.name; });
  const auto isNewer = [&](const Variant& known) { return isOlderRelease(variant.name, known.name); };
  releases.insert(std::ranges::find_if(releases, isNewer), variant);
  saveBisection(store, bug);
}

void noteConfirmation(Store& store, Bug bug, SupervisedTarget& target) {
  bug.environment[std::string(kConfirmedOn)] = target.environment().at("gpu");
  writeBugFiles(store.workdir(), bug);
  store.save(bug);
}

}  // namespace

Retested retest(Store& store, SupervisedTarget& target, const Bug& bug) {
  const std::string release = releaseIn(target.environment(), target.spec());
  const Outcome outcome = runUntilItFails(target, bug);
  // What a dying process has damaged must not count against the next bug.
  if (bug.outcome.isDeath()) target.retire();
  const Variant variant{release, outcome.verdict, isSameAcrossReleases(outcome, bug.outcome)};
  Retest result{microsecondsNow(), release, std::string(statusOf(bug, variant))};
  if (!isOwnCompiler(bug, target.spec())) {
    const bool isOnGpu = target.spec().settings.device.starts_with("cuda");
    if (variant.failsAlike && isOnGpu && bug.target.can().simulatesGpu) noteConfirmation(store, bug, target);
    if (result.status == kFixed) result.status = kNotThere;
    return {bug, result, outcome};
  }
  store.addRetest(bug.signature, result);
  if (target.spec().can().runsInPython) noteRelease(store, bug, variant);
  Bug stored = store.findBySignature(bug.signature).value_or(bug);
  const bool hasJustComeBack = statusOf(stored) == BugStatus::CameBack && statusOf(bug) != BugStatus::CameBack;
  return {std::move(stored), result, outcome, hasJustComeBack};
}

}  // namespace tensift
