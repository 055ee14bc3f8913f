#include <fmt/format.h>

#include "cli/choose.h"
#include "cli/commands/commands.h"
#include "cli/commands/stored.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "support/text.h"
#include "triage/bisect.h"
#include "triage/script_triage.h"

namespace tensift {
namespace {

// "2.9" names 2.9.1+cpu too, and "2.1" does not name 2.14.1.
bool namesRelease(const std::string& reported, const std::string& ours) {
  return ours.starts_with(reported) && std::isdigit(ours[reported.size()]) == 0;
}

// What the reporter's text says, beside what we saw.
std::vector<std::string> comparisonWithReport(const Reading& reading, const Outcome& outcome,
                                              const std::string& ourVersion) {
  std::vector<std::string> notes;
  if (const std::optional<bool> isSame = isReportedFailure(reading, outcome)) {
    notes.push_back(*isSame ? "this is the same failure as in the report"
                            : fmt::format("the report shows {}: {}",
                                          outcome.isBug() ? "another failure" : "a failure that did not happen here",
                                          describe(*reading.error)));
  }
  if (reading.version.empty()) return notes;
  const bool isOurs = namesRelease(reading.version, ourVersion);
  notes.push_back(fmt::format("the reporter had PyTorch {}, {}", reading.version,
                              isOurs ? "as here" : "and this is " + ourVersion));
  return notes;
}

void printFindingJson(const ScriptFinding& finding, const Reading& reading, const TargetSpec& target,
                      const Workdir& workdir, const TriageProgress& progress, const Bisection& tried) {
  Document json = finding.bug ? bugJson(*finding.bug, workdir) : findingJson(finding.outcome, "", target);
  json.update(bisectionJson(tried));
  json["notes"] = finding.notes;
  json["sandboxed"] = target.isSandboxed;
  if (!reading.version.empty()) json["reported_version"] = reading.version;
  if (const auto isSame = isReportedFailure(reading, finding.outcome)) json["same_as_reported"] = *isSame;
  if (finding.bug) json.update(progress.costJson());
  printJson(json);
}

}  // namespace

int triageCommand(const Options& options) {
  SupervisedTarget target(chooseScriptTarget(options));
  const Reading reading = readScript(target, options.operand, options.scriptArguments);
  const Workdir workdir(options.workdir);
  std::optional<Store> store;
  TriageProgress progress;
  progress.show("starting PyTorch");
  const std::string version = target.environment().at("torch");
  const ScriptOrders orders{options.keepsWeights, options.jobs.value_or(0)};
  const auto openStore = [&]() -> Store& { return store ? *store : store.emplace(openForWriting(workdir)); };
  ScriptFinding finding = triageScript(target, reading.script, orders, openStore, progress.listener());
  // Where the script itself was run on each release.
  Bisection tried;
  if (finding.bug && !options.versions.empty()) {
    finding.bug->bisection.releases = progress.tryReleases(*finding.bug, options.versions);
    saveBisection(*store, *finding.bug);
  } else if (!options.versions.empty()) {
    tried.releases = inOrder(options.versions);
    ScriptFinding other =
        triageOnReleases(target.spec(), reading.script, orders, openStore, progress.listener(), tried.releases);
    if (other.bug) {
      other.notes.push_back(fmt::format("on PyTorch {} the script is {}", version, finding.outcome.label()));
      other.bug->bisection.releases = std::exchange(tried.releases, {});
      saveBisection(*store, *other.bug);
      finding = std::move(other);
    }
  }
  progress.finish();

  finding.notes.insert(finding.notes.begin(), reading.notes.begin(), reading.notes.end());
  std::ranges::copy(
      comparisonWithReport(reading, finding.outcome, finding.bug ? finding.bug->environment.at("torch") : version),
      std::back_inserter(finding.notes));
  if (const size_t queued = finding.bug ? store->pending(finding.bug->target).size() : 0; queued > 0) {
    finding.notes.push_back(fmt::format("minimizing met {}, which the next campaign on this target will take up",
                                        countOf(queued, "other failure")));
  }
  if (options.json) {
    printFindingJson(finding, reading, target.spec(), workdir, progress, tried);
  } else if (finding.bug) {
    printBug(*finding.bug, workdir, finding.notes);
  } else {
    fmt::print("{}: {}\n", finding.outcome.label(), printable(finding.outcome.message));
    printBisection(tried, false);
    printNotes(finding.notes);
    const bool isRelease = reading.version.find_first_not_of("0123456789.") == std::string::npos;
    if (isRelease && !reading.version.empty() && !namesRelease(reading.version, version)) {
      printNextSteps(
          {{commandLine(fmt::format("triage {} --torch {}", shellQuote(options.operand), reading.version), workdir),
            "try the reporter's release"}});
    }
  }
  return kDone;
}

}  // namespace tensift
