#include "triage/repro_check.h"

#include <fmt/format.h>

#include <set>

#include "capture/capture.h"
#include "outcome/json.h"
#include "reports/repro/checks.h"
#include "reports/repro/repro.h"
#include "support/interrupt.h"
#include "worker/process.h"
#include "worker/python_tools.h"

namespace tensift {
namespace {

bool showsTheBug(const ReproRun& run, const Outcome& outcome) {
  if (!run.status || *run.status == 0) return false;
  if (outcome.isDeath()) return *run.status < 0 || outcome.failure->type.starts_with("exit");
  if (outcome.isScriptsOwn && outcome.mismatch) return true;
  return run.output.find(outcome.failure ? outcome.failure->type : "AssertionError") != std::string::npos;
}

// One that has failed. Its first line, the summary, is written anew each time.
Repro withText(const PythonProgram& program) {
  return {.source = program.source.substr(program.source.find('\n') + 1), .fails = true};
}

// A graph only computes, so its repro needs no sandbox.
ReproRun runInOwnPython(const PythonProgram& program) {
  const ScratchFolder scratch;
  writeFile(scratch.path() / "repro.py", program.source);
  for (const auto& [name, content] : program.dataFiles) writeFile(scratch.path() / name, content);
  Process python({{ownPython(), "-I", scratch.path() / "repro.py"}, {}, scratch.path() / "log", true});
  while (!python.hasEnded()) {
    if (interruptRequested()) throw Interrupted();
    python.receive(std::chrono::milliseconds(20));
  }
  const bool wasKilled = !python.succeeded() && python.death().type.starts_with("SIG");
  return {python.succeeded() ? 0 : wasKilled ? -1 : 1, readFile(scratch.path() / "log")};
}

bool fails(SupervisedTarget& target, const Finding& bug, ReproSetting setting) {
  for (int attempt = 0; attempt < (bug.outcome.isDeath() ? kTriesOfAFlakyBug : bug.tries()); ++attempt) {
    const PythonProgram repro = reproScript(bug);
    const ReproRun run = bug.target.can().runsInPython ? runRepro(target, repro, setting) : runInOwnPython(repro);
    if (showsTheBug(run, bug.outcome)) return true;
  }
  return false;
}

Capture failingRun(SupervisedTarget& target, const Finding& bug, const RunOverrides& overrides) {
  Capture capture;
  for (int attempt = 0; attempt < bug.tries() && !capture.outcome.isBug(); ++attempt)
    capture = runScript(target, *bug.program.script(), overrides, GraphsWanted::None, {bug.outcome});
  return capture;
}

// So that it fails on a machine with other cores too.
std::vector<std::string> threadsFor(SupervisedTarget& target, const Finding& bug, const Capture& capture) {
  const int threads = capture.call.at("threads");
  const bool mayMatter = threads > 1 && bug.outcome.verdict != Verdict::Timeout &&
                         bug.program.script()->source.find("set_num_threads") == std::string::npos;
  if (!mayMatter || failingRun(target, bug, {.setup = "torch.set_num_threads(1)"}).outcome.isBug()) return {};
  return {fmt::format("torch.set_num_threads({})", threads)};
}

Repro chooseForScript(SupervisedTarget& target, Finding bug, ReproSetting setting) {
  const Capture capture = failingRun(target, bug, {});
  if (!capture.outcome.isBug()) return {.fails = false};
  bug.outcome = capture.outcome;
  const std::string& backend = target.spec().settings.backend;
  Json arguments{{"script", *bug.program.script()},
                 {"call", capture.call},
                 {"backend", backend},
                 {"setup", threadsFor(target, bug, capture)}};
  if (target.spec().can().simulatesGpu) arguments["setup"].push_back("torch.set_default_device(\"cuda\")");
  arguments["import_folders"] = target.callPython(
      "capture.services.import_folders",
      {{"source", bug.program.script()->source}, {"origin", bug.program.script()->origin}, {"backend", backend}});
  const auto write = [&](const ReproCheck& check) -> std::vector<std::string> {
    arguments["check"] = check;
    return callPythonTool("reduce.repro.repros", arguments);
  };
  std::vector<std::string> sources = write(checkFor(bug.outcome, capture.call.value("is_python_value", false)));
  const std::string unchecked = write({}).front();
  if (bug.outcome.verdict == Verdict::Timeout) return {unchecked};
  // The script may check itself.
  if (std::ranges::count(sources, unchecked) == 0) sources.push_back(unchecked);
  for (const std::string& source : sources) {
    bug.repro.source = source;
    if (sources.size() > 1 && !fails(target, bug, ReproSetting::Warm)) continue;
    // A check may call the function twice, and fail on one that keeps state with no compiler at all. A
    // higher-order operator and an export never run without one.
    const bool isSound =
        bug.outcome.stage() == kEagerStage || capture.call.at("is_higher_order") || capture.call.at("is_deployment") ||
        !showsTheBug(runRepro(target, reproScript(bug), ReproSetting::WarmWithoutCompiler), bug.outcome);
    if (isSound && fails(target, bug, setting)) return {.source = source, .fails = true};
  }
  return {.source = unchecked, .fails = false};
}

Repro chooseForGraph(SupervisedTarget& target, Finding bug, ReproSetting setting) {
  const bool isInEager = bug.outcome.stage() == kEagerStage;
  // Any other repro calls tensift, and that of a hang would wait for minutes.
  if ((!bug.target.can().runsInPython && (!isInEager || !programToFile(bug).empty())) ||
      bug.outcome.verdict == Verdict::Timeout)
    return {};
  for (const bool isFlat : {true, false}) {
    bug.repro = {.isFlat = isFlat, .fails = true, .comparesLayouts = bug.outcome.mismatch.has_value()};
    if (isInEager && fails(target, bug, setting)) return bug.repro;
  }
  if (!bug.target.can().runsInPython) return {.isFlat = true, .callsTensift = true};
  const bool isRejected = target.trace(bug.program.graph(), false).failure.has_value();
  std::set<std::string> tried;
  for (const auto& [drawsInputs, isFlat] : {std::pair{true, true}, {false, true}, {false, false}}) {
    bug.repro = {.drawsInputs = drawsInputs, .isFlat = isFlat, .allowsRejection = isRejected, .fails = true};
    if (!tried.insert(reproScript(bug).source).second) continue;
    // Drawn inputs often miss the bug, which a warm interpreter tells sooner.
    const bool isLikely = !drawsInputs || !bug.outcome.mismatch || setting == ReproSetting::Warm ||
                          fails(target, bug, ReproSetting::Warm);
    if (isLikely && fails(target, bug, setting)) return bug.repro;
  }
  return {.fails = false};
}

// A module of the user's own may do no more than import an installed backend. Then the repro can do without it.
std::optional<Repro> chooseWithoutOwnModules(SupervisedTarget& target, Finding bug, ReproSetting setting) {
  CompileSettings& settings = bug.target.settings;
  if (settings.folder.empty() || bug.program.script() != nullptr || setting != ReproSetting::Fresh) return std::nullopt;
  const Json installed =
      target.callPython("worker.vendor.as_installed",
                        {{"backend", settings.backend}, {"imports", settings.imports}, {"folder", settings.folder}});
  if (installed.is_null()) return std::nullopt;
  settings = {installed.at("backend"), settings.device, installed.at("imports"), "", settings.options};
  bug.repro = chooseForGraph(target, bug, setting);
  const PythonProgram program = reproScript(bug);
  if (bug.repro.fails != true || !program.dataFiles.empty()) return std::nullopt;
  return withText(program);
}

Repro chooseFor(SupervisedTarget& target, const Finding& bug, ReproSetting setting) {
  if (std::optional<Repro> portable = chooseWithoutOwnModules(target, bug, setting)) return *portable;
  return bug.program.script() != nullptr ? chooseForScript(target, bug, setting) : chooseForGraph(target, bug, setting);
}

}  // namespace

Repro chooseRepro(SupervisedTarget& target, const Finding& bug, const std::vector<Finding>& earlierForms,
                  ReproSetting setting) {
  Repro own = chooseFor(target, bug, setting);
  if (own.fails != false) return own;
  // The last of them is the bug itself. Each try costs an interpreter, so the steps back grow.
  for (size_t index = earlierForms.size() - std::min<size_t>(earlierForms.size(), 1), step = 1; index > 0; step *= 3) {
    index -= std::min(step, index);
    Finding larger = earlierForms[index];
    larger.environment = bug.environment;
    if (larger.program.isPrivate() && !target.spec().isSandboxed) continue;
    if (larger.program.isPrivate()) larger.program = publicFormOf(*larger.program.script(), target.spec());
    larger.repro = chooseFor(target, larger, setting);
    const PythonProgram program = reproScript(larger);
    if (larger.repro.fails != true || !program.dataFiles.empty()) continue;
    return withText(program);
  }
  return own;
}

}  // namespace tensift
