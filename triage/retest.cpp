#include "triage/retest.h"

#include <fmt/format.h>

#include <fstream>

#include "reports/markdown/bug_files.h"
#include "store/bug_status.h"
#include "support/clock.h"
#include "support/release.h"
#include "support/text.h"
#include "targets/torch/release.h"
#include "triage/workers.h"

namespace tensift {
namespace {

// A flaky one gets several tries.
Outcome runUntilItFails(Executor& executor, const Finding& finding) {
  Outcome outcome;
  for (int attempt = 0; attempt < finding.tries() && !outcome.isBug(); ++attempt)
    outcome = executor.runOne({finding.program}).outcome;
  // What a dying process has damaged must not count against the next program.
  if (finding.outcome.isDeath()) executor.refresh();
  if (outcome.isBug() || finding.program.script() == nullptr) return outcome;
  for (const auto& [file, digest] : finding.program.script()->data) {
    if (digestsOf({file}).at(file) != digest) return {Verdict::Inconclusive, "the script's data has changed: " + file};
  }
  return outcome;
}

// A program that is now rejected, cannot be judged, or meets a limit of tensift's has not been shown to work.
std::string_view statusOf(const Outcome& now, const Outcome& before) {
  if (isSameAcrossReleases(now, before)) return kStillThere;
  const bool isRightToReject = before.eagerRejects || before.stage() == kEagerStage;
  const bool isGone =
      now.verdict == Verdict::Ok || !now.refusal.empty() || (now.verdict == Verdict::Invalid && isRightToReject);
  return isGone ? kFixed : kChanged;
}

// Another backend, or one with a pass left out, knows nothing of a fix. Nor does a patched PyTorch speak for the stock
// one, or one build of a release for another.
bool isOwnCompiler(const Bug& bug, Executor& executor) {
  const TargetSpec& spec = executor.spec();
  const TargetSpec& own = bug.target;
  const bool isOwnBuild = spec.python == own.python || (!spec.release.empty() && spec.release == own.release);
  const bool isOtherRelease = releaseIn(executor.environment(), spec) != releaseIn(bug.environment, own);
  const bool isPatched = executor.isPatched();
  if (isOwnBuild ? isPatched && !own.release.empty() : isPatched || !isOtherRelease) return false;
  if (bug.outcome.stage() == kEagerStage) return spec.name == own.name && spec.settings.device == own.settings.device;
  return spec.compiler() == own.compiler() && spec.without == own.without &&
         (spec.builtinBackend.empty() || spec.builtinBackend == own.builtinBackend);
}

void noteRelease(std::vector<Variant>& releases, const Variant& variant) {
  std::erase_if(releases, [&](const Variant& known) { return known.name == variant.name; });
  const auto isNewer = [&](const Variant& known) { return isOlderRelease(variant.name, known.name); };
  releases.insert(std::ranges::find_if(releases, isNewer), variant);
}

}  // namespace

Retested retest(Store& store, Executor& executor, const Bug& bug) {
  const TargetSpec& spec = executor.spec();
  const Environment environment = executor.environment();
  const Outcome outcome = runUntilItFails(executor, bug);
  Retested result{bug,
                  {microsecondsNow(), releaseIn(environment, spec), std::string(statusOf(outcome, bug.outcome))},
                  outcome,
                  bug.id};
  std::string& status = result.retest.status;
  for (size_t i = 0; i < bug.sameCause.size() && status != kStillThere; ++i) {
    const std::optional<Case> other = store.find(bug.sameCause[i]);
    // A stranger's script runs only in a sandbox.
    const bool mayRun = other && (other->program.script() == nullptr || spec.isSandboxed == other->target.isSandboxed);
    const Outcome now = mayRun ? runUntilItFails(executor, *other) : Outcome{};
    // A program that was never reduced may well hold another bug, or nothing that can be judged.
    const std::string_view its = mayRun ? statusOf(now, other->outcome) : kFixed;
    if (its == kStillThere || (its == kChanged && status == kFixed && other->reduced))
      std::tie(status, result.outcome, result.caseId) = std::tie(its, now, other->id);
  }
  const bool isOwn = isOwnCompiler(bug, executor);
  const bool isConfirmed =
      status == kStillThere && spec.settings.device.starts_with("cuda") && bug.target.can().simulatesGpu;
  if (!isOwn && status == kFixed) status = kNotThere;
  if (!isOwn && !isConfirmed) return result;
  store.change(bug.id, [&](Case& stored) {
    if (isConfirmed) stored.environment[std::string(kConfirmedOn)] = environment.at("gpu");
    if (!isOwn) return;
    stored.retests.insert(result.retest);
    if (spec.can().runsInPython)
      noteRelease(stored.bisection.releases, {result.retest.release, result.outcome.verdict, status == kStillThere});
  });
  result.bug = writeBugFiles(store, bug.id);
  result.hasJustComeBack = statusOf(result.bug) == BugStatus::CameBack && statusOf(bug) != BugStatus::CameBack;
  return result;
}

bool isSameAcrossReleases(const Outcome& outcome, const Outcome& earlier) {
  const bool isKin = outcome.failure && earlier.failure && outcome.isBug() &&
                     outcome.failure->type == earlier.failure->type && outcome.stage() == earlier.stage();
  return isKin || isSameFailure(outcome, earlier);
}

TargetSpec onRelease(TargetSpec spec, const std::string& release) {
  spec.release = release;
  spec.python = pythonForRelease(release);
  return spec;
}

std::vector<Variant> inOrder(std::vector<std::string> releases) {
  std::ranges::transform(releases, releases.begin(), fullRelease);
  std::ranges::stable_sort(releases, isOlderRelease);
  std::vector<Variant> variants;
  variants.reserve(releases.size());
  for (std::string& release : releases) variants.push_back({std::move(release)});
  return variants;
}

std::vector<Variant> tryReleases(const Finding& finding, const std::vector<std::string>& releases,
                                 const std::function<void(const std::string&)>& announce) {
  std::vector<Variant> variants = inOrder(releases);
  for (Variant& variant : variants) {
    announce(variant.name);
    WorkerExecutor executor(onRelease(finding.target, variant.name), 1);
    const Outcome outcome = runUntilItFails(executor, finding);
    variant.verdict = outcome.verdict;
    variant.failsAlike = isSameAcrossReleases(outcome, finding.outcome);
  }
  return variants;
}

std::map<std::string, std::string> digestsOf(const std::vector<std::string>& files) {
  std::map<std::string, std::string> digests;
  std::string block(1U << 20U, '\0');
  for (const std::string& file : files) {
    std::string& digest = digests[file];
    for (std::ifstream stream(file, std::ios::binary); stream.read(block.data(), std::ssize(block)).gcount() > 0;)
      digest = fmt::format("{:016x}", stableHash(digest.append(block, 0, stream.gcount())));
  }
  return digests;
}

}  // namespace tensift
