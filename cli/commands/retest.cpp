#include "triage/retest.h"

#include <fmt/ranges.h>

#include "cli/choose.h"
#include "cli/commands/commands.h"
#include "cli/commands/stored.h"
#include "cli/output.h"
#include "cli/status_line.h"
#include "reports/nightly.h"
#include "store/bug_status.h"
#include "support/error.h"
#include "triage/workers.h"

namespace tensift {
namespace {

// Options for one target say nothing about the bugs of the other.
std::vector<Bug> bugsToRetest(const Store& store, const Options& options) {
  if (!options.operand.empty()) return {store.findById(options.operand)};
  const std::string target = chooseTargets(options, false).front().name;
  const bool namesTarget = !targetArguments(options).empty();
  std::vector<Bug> bugs = store.entries(Store::Detail::Full);
  std::erase_if(bugs, [&](const Bug& bug) {
    // What the interpreter has shown is confirmed on a device.
    const bool awaitsDevice = options.target.empty() && !options.device.empty() && bug.target.can().simulatesGpu;
    return (namesTarget && bug.target.name != target && !awaitsDevice) || bug.mark.dismisses();
  });
  return bugs;
}

std::vector<Retested> retestAll(Store& store, const std::vector<Bug>& bugs, const Options& options) {
  // So that one worker runs at a time, and each starts once.
  std::map<std::string, std::pair<TargetSpec, std::vector<size_t>>> groups;
  for (size_t i = 0; i < bugs.size(); ++i) {
    const TargetSpec spec = chooseTargetOf(bugs[i], options);
    groups.try_emplace(dumpJson(Json{spec, spec.scriptFolders}), spec, std::vector<size_t>())
        .first->second.second.push_back(i);
  }
  StatusLine status;
  std::vector<Retested> results(bugs.size());
  size_t done = 0;
  for (const auto& [key, group] : groups) {
    WorkerExecutor executor(group.first, 1);
    for (const size_t i : group.second) {
      status.show({fmt::format("retesting {} of {}", ++done, bugs.size())});
      results[i] = retest(store, executor, bugs[i]);
    }
  }
  return results;
}

bool isBack(const Retested& result) {
  return result.retest.status == kStillThere && statusOf(result.bug) == BugStatus::CameBack;
}

bool isAlarming(const Retested& result) {
  return isBack(result) || (result.retest.status == kChanged && result.outcome.isBug());
}

void printResults(const std::vector<Retested>& results) {
  std::vector<std::vector<std::string>> rows{{"ID", "ON", "STATUS", "PROGRAM", "NOW"}};
  std::map<std::string, size_t> counts;
  for (const Retested& result : results) {
    const std::string status = isBack(result) ? "CAME BACK" : result.retest.status;
    ++counts[status];
    const std::string which = result.caseId == result.bug.id ? "" : fmt::format("its case {}: ", result.caseId);
    rows.push_back(
        {result.bug.id, result.bug.target.can().runsInPython ? result.retest.release : result.bug.target.name, status,
         abbreviate(fmt::to_string(fmt::join(result.bug.program.operators(), " ")), 44),
         abbreviate(printable(fmt::format("{}{}: {}", which, result.outcome.label(), result.outcome.message)), 120)});
  }
  if (results.empty()) return fmt::print("There is no bug to retest on that target.\n");
  printTable(rows);
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [status, count] : counts) parts.push_back(fmt::format("{} {}", count, status));
  fmt::print("\n{}\n", fmt::join(parts, ", "));
  if (counts.contains(std::string(kNotThere)))
    fmt::print("{}: that is not the compiler that the bug was found on, so nothing was recorded.\n", kNotThere);
}

Document resultsJson(const std::vector<Retested>& results, const Workdir& workdir) {
  Document array = Document::array();
  for (const Retested& result : results) {
    Document json = bugJson(result.bug, workdir);
    json.update({{"status", result.retest.status}, {"release", result.retest.release}, {"came_back", isBack(result)}});
    json["now"] = {
        {"verdict", nameOf(result.outcome.verdict)}, {"message", result.outcome.message}, {"case", result.caseId}};
    array.push_back(std::move(json));
  }
  return array;
}

std::vector<JunitCase> casesOf(const std::vector<Retested>& results) {
  using enum JunitCase::Result;
  std::vector<JunitCase> cases;
  for (const Retested& result : results) {
    const auto ofCalm = result.retest.status == kFixed ? Passed : Skipped;
    cases.push_back({result.bug, isAlarming(result) ? Failed : ofCalm,
                     isBack(result) ? nameOf(BugStatus::CameBack) : result.retest.status});
  }
  return cases;
}

}  // namespace

int retestCommand(const Options& options) {
  const auto start = std::chrono::steady_clock::now();
  Store store = openForWriting(withStore(Workdir(options.workdir)));
  const std::vector<Retested> results = retestAll(store, bugsToRetest(store, options), options);
  if (options.json) {
    printJson(resultsJson(results, store.workdir()));
  } else {
    printResults(results);
  }
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  if (!options.junit.empty()) writeFile(options.junit, junitReport("retest", casesOf(results), taken.count()));
  return options.failOnNew && std::ranges::any_of(results, isAlarming) ? kSawBug : kDone;
}

}  // namespace tensift
