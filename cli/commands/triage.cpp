#include <fmt/format.h>

#include "cli/choose.h"
#include "cli/commands/commands.h"
#include "cli/commands/stored.h"
#include "cli/news.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "support/text.h"
#include "targets/target_kind.h"
#include "triage/retest.h"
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

// Its bug may be in the code that a GPU runs, which the CPU's compiler does not write.
void tryOnSimulatedGpu(TargetSpec spec, const Script& script, const ScriptTriage& triage, ScriptFinding& finding,
                       std::map<std::string, std::string>& verdicts) {
  const std::string first = spec.name;
  const auto simulates = [](const TargetKind& kind) { return TargetSpec{std::string(kind.name)}.can().simulatesGpu; };
  spec.name = std::ranges::find_if(targetKinds(), simulates)->name;
  try {
    triage.workers.of(spec).environment();
  } catch (const SetupError& error) {
    finding.notes.push_back(fmt::format("it was not tried on {}: {}", spec.name, firstLine(error.what())));
    return;
  }
  // What is only a minor difference on the CPU is not what the report is about.
  const bool isSettled = finding.bug && finding.outcome.rank() == 0;
  ScriptFinding other = isSettled ? triage.judge(spec, script) : triage.run(spec, script);
  verdicts[spec.name] = nameOf(other.outcome.verdict);
  const std::string both = fmt::format("with C++ kernels ({}) it is {}; with Triton's on an interpreter ({}) it is {}",
                                       first, finding.outcome.label(), spec.name, other.outcome.label());
  const bool isUnchecked =
      !finding.bug && other.outcome.verdict != Verdict::Ok && finding.outcome.verdict == Verdict::Ok;
  if (other.bug || isUnchecked) finding = std::move(other);
  finding.notes.push_back(both);
}

Document jsonOf(const ScriptFinding& finding, const Reading& reading, const TargetSpec& target, const Workdir& workdir,
                const TriageProgress& progress, const Bisection& tried,
                const std::map<std::string, std::string>& verdicts) {
  Document json = finding.bug ? bugJson(*finding.bug, workdir) : findingJson(finding.outcome, "", target);
  json.update(bisectionJson(tried));
  json["notes"] = finding.notes;
  json["targets"] = verdicts;
  json["sandboxed"] = target.isSandboxed;
  if (!reading.version.empty()) json["reported_version"] = reading.version;
  if (const auto isSame = isReportedFailure(reading, finding.outcome)) json["same_as_reported"] = *isSame;
  if (finding.bug) json.update(progress.costJson());
  return json;
}

// Prints the result, unless it is wanted as JSON.
Document triageFile(const Options& options, Workers& workers, const std::function<Store&()>& openStore) {
  SupervisedTarget& target = workers.of(chooseScriptTarget(options)).target();
  const Reading reading = readScript(target, options.operand, options.scriptArguments);
  const Workdir workdir(options.workdir);
  TriageProgress progress;
  progress.show("starting PyTorch");
  const Environment environment = target.environment();
  const std::string& version = environment.at("torch");
  const ScriptTriage triage{workers, openStore, progress.listener(), options.keepsWeights};
  ScriptFinding finding = triage.run(target.spec(), reading.script);
  std::map<std::string, std::string> verdicts{{target.spec().name, std::string(nameOf(finding.outcome.verdict))}};
  if (reading.forGpu && options.target.empty() && options.backend.empty())
    tryOnSimulatedGpu(target.spec(), *reading.forGpu, triage, finding, verdicts);
  // Where the script itself was run on each release.
  Bisection tried;
  if (finding.bug && !options.versions.empty()) {
    progress.tryReleases(*finding.bug, options.versions);
    saveBisection(openStore(), *finding.bug);
  } else if (!options.versions.empty()) {
    tried.releases = inOrder(options.versions);
    ScriptFinding other = triage.runOnReleases(target.spec(), reading.script, tried.releases);
    if (other.bug) {
      other.notes.push_back(fmt::format("on PyTorch {} the script is {}", version, finding.outcome.label()));
      other.bug->bisection.releases = std::exchange(tried.releases, {});
      saveBisection(openStore(), *other.bug);
      finding = std::move(other);
    }
  }
  progress.finish();

  finding.notes.insert(finding.notes.begin(), reading.notes.begin(), reading.notes.end());
  std::ranges::copy(
      comparisonWithReport(reading, finding.outcome, finding.bug ? finding.bug->environment.at("torch") : version),
      std::back_inserter(finding.notes));
  if (environment.contains("vector_isa") && environment.at("vector_isa") == "none")
    finding.notes.emplace_back(
        "this PyTorch finds no vector instructions, so a bug of vector code cannot show; see 'tensift doctor'");
  if (const int64_t queued = finding.bug ? openStore().pendingCount() : 0; queued > 0) {
    finding.notes.push_back(fmt::format("the work folder holds {} for the next campaign on its target to take up",
                                        countOf(queued, "other failure")));
  }
  if (options.json) return jsonOf(finding, reading, target.spec(), workdir, progress, tried, verdicts);
  if (finding.bug) {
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
  return {};
}

}  // namespace

int triageCommand(const Options& options) {
  Workers workers(options.jobs.value_or(0));
  std::optional<Store> store;
  std::optional<News> news;
  const auto openStore = [&]() -> Store& {
    if (!store) news.emplace(store.emplace(openForWriting(Workdir(options.workdir))));
    return *store;
  };
  const bool isOne = options.operands.size() == 1;
  for (const std::string& file : options.operands) {
    if (!isOne && file != "-" && !fs::exists(file))
      throw InputError(fmt::format("there is no file '{}'; a script's own arguments go after --", file));
  }
  if (!options.junit.empty()) openStore();
  Document results = Document::array();
  bool hasBadFile = false;
  for (const std::string& file : options.operands) {
    Options one = options;
    one.operand = file;
    if (!isOne && !options.json) fmt::print("{}== {}\n", results.empty() ? "" : "\n", printable(file));
    try {
      results.push_back(triageFile(one, workers, openStore));
    } catch (const InputError& error) {
      if (isOne) throw;
      fmt::print(stderr, "tensift: {}\n", plainText(error.what()));
      results.push_back({{"error", error.what()}});
      hasBadFile = true;
    }
    results.back()["file"] = file;
  }
  if (options.json) printJson(isOne ? results.front() : results);
  const int status = news ? news->conclude("triage", options) : kDone;
  return hasBadFile ? kBadInput : status;
}

}  // namespace tensift
