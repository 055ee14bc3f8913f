#include "targets/torch/runner.h"

#include <fmt/format.h>

#include "graph/ir/edit.h"
#include "graph/ir/settings.h"
#include "graph/text/text.h"
#include "oracle/eager/eager.h"
#include "oracle/judge/judge.h"
#include "outcome/json.h"
#include "support/text.h"
#include "targets/target_kind.h"

namespace tensift {
namespace {

// Inductor keeps every kernel loaded and on disk, so an interpreter is refreshed after this many programs.
constexpr size_t kProgramsPerInterpreter = 1000;

// Stands in for line coverage on a Python without sys.monitoring: which operator feeds which.
std::vector<uint32_t> operatorPairs(const Graph& graph) {
  std::map<std::string, std::string> producer;
  for (const Input& input : graph.inputs) producer[input.name] = info(input.type.dtype).name;
  std::vector<uint32_t> pairs;
  for (const Node& node : graph.nodes) {
    for (const std::string& operand : node.operands()) pairs.push_back(stableHash(producer[operand] + " " + node.op));
    for (const std::string& result : node.results) producer[result] = node.op;
  }
  return pairs;
}

JudgeOptions judgeOptionsFor(const TargetSpec& spec, const Json& contract, bool limitsReruns) {
  return {.unpromised = withContract(spec.can().unpromised, contract),
          .isOnGpu = spec.settings.device != CompileSettings().device,
          .limitsReruns = limitsReruns};
}

// A plug-in may have passes for Dynamo's graph, and what is traced or dumped has to show all stages.
bool mayEnterLate(const TargetSpec& spec, const RunOverrides& overrides) {
  const CompileSettings& settings = spec.settings;
  return overrides.keywords.empty() && !overrides.tracesLines && !overrides.dumpsIr && spec.can().stopsEarly &&
         spec.can().buildsKernels && settings.imports.empty() && settings.device == CompileSettings().device;
}

void append(std::vector<uint32_t>& points, const Json& reply, const char* field) {
  for (const Json& point : reply.value(field, Json())) points.push_back(point);
}

}  // namespace

struct TorchRunner::Run {
  Graph graph;
  Json request;
  std::string refusal;
  std::optional<RunResult> eager{};
  std::vector<std::string> steps{};
  Reached reached{};
  std::string ir{};
  // The source of its Triton kernels, and what they gave with other block sizes, by the words for those.
  std::string kernels{};
  std::map<std::string, RunResult> otherLaunches{};
  PackResult result{};
  bool isJudged = false;
  // The interpreter that it ran in is gone.
  bool endedInterpreter = false;
};

const Json& TorchRunner::greeting() {
  status_.rest();
  contract_ = python_.contract();
  return python_.warmUp();
}

fs::path TorchRunner::prepareFor(size_t programs) {
  programsInInterpreter_ += programs;
  if (programsInInterpreter_ > kProgramsPerInterpreter) {
    python_.refresh();
    programsInInterpreter_ = programs;
  }
  return python_.newProgramFolder();
}

TorchRunner::Run TorchRunner::write(Graph graph, const RunOverrides& overrides, const fs::path& folder) {
  const TargetSpec& spec = python_.spec();
  std::string refusal = spec.kind().fit(graph);
  PythonProgram program = emitPython(graph, spec.settings, {.compiles = false});
  program.source += fmt::format("\n\n{}def compile_program():\n    return {}\n",
                                spec.kind().definitions(spec.name, graph, overrides.stopAfter),
                                spec.kind().compileInPython(graph, spec.settings));
  // Its stages are in that text.
  RunOverrides inPython =
      spec.can().isDeployed
          ? RunOverrides{.forks = overrides.forks, .dumpsIr = overrides.dumpsIr, .tracesLines = overrides.tracesLines}
          : overrides;
  if (!mayEnterLate(spec, overrides) || needsDynamo(graph))
    inPython.shortcut = std::min(inPython.shortcut, Shortcut::QuickBuild);
  // A name of its own, because Python remembers source lines by file name.
  const fs::path script = folder / fmt::format("program_{}.py", ++programsWritten_);
  writeFile(script, program.source);
  for (const auto& [name, content] : program.dataFiles) writeFile(folder / name, content);
  Json request{{"script", script}, {"backward", graph.backward}, {"uneven", graph.backward}, {"overrides", inPython}};
  request["outputs"] = graph.outputs.size();
  for (size_t call = 0; call < graph.callCount(); ++call) request["calls"].push_back(inputFunctionName(call));
  return {std::move(graph), std::move(request), std::move(refusal)};
}

std::optional<RunResult> TorchRunner::runSide(Run& run, std::string_view side) {
  greeting();
  status_.enter(side);
  run.request["side"] = side;
  const auto reply = python_.ask(run.request);
  run.endedInterpreter = !reply || reply->value("spent", false);
  if (!reply) {
    Failure death = python_.takeDeath();
    death.stage = side;
    return RunResult{death};
  }
  append(run.result.lines, *reply, "lines");
  append(run.result.signals, *reply, "signals");
  append(run.result.focus, *reply, "focus");
  append(run.result.lowered, *reply, "lowered");
  for (const Json& decision : reply->value("decisions", Json())) run.result.decisions.push_back(decision);
  run.steps = reply->value("steps", std::vector<std::string>());
  run.reached = reply->value("reached", Reached());
  run.ir = reply->value("ir", "");
  if (reply->contains("waits")) return std::nullopt;
  run.kernels = reply->value("kernels", "");
  run.otherLaunches = reply->value("other_launches", std::map<std::string, RunResult>());
  RunResult result = *reply;
  if (run.endedInterpreter) python_.refresh();
  return result;
}

bool TorchRunner::runEagerSide(Run& run) {
  run.eager = runSide(run, kEagerStage);
  run.request["uneven"] = run.eager->hasUnevenGradients();
  if (!run.eager->failure) return true;
  return !run.endedInterpreter && !run.eager->failure->processDied && !python_.spec().can().unpromised.errors;
}

Outcome TorchRunner::judgeLaunches(const Run& run, const RunResult& compiled,
                                   const std::function<Outcome(const RunResult&)>& judgeOne) {
  Outcome outcome = judgeOne(compiled);
  for (const auto& [blocks, result] : run.otherLaunches) {
    if (outcome.isBug()) break;
    Outcome other = judgeOne(result);
    other.message += fmt::format("; only with {}, as may happen on a GPU", blocks);
    if (other.isBug()) outcome = std::move(other);
  }
  return outcome;
}

Outcome TorchRunner::run(const Graph& graph, const RunOverrides& overrides) {
  Run run = write(graph, overrides, prepareFor(1));
  if (!run.refusal.empty()) return {Verdict::Unsupported, run.refusal};
  if (!runEagerSide(run)) return judgeEagerFailure(*run.eager->failure);
  const RunResult compiled = runSide(run, kCompiledStage).value();
  status_.enter("judge");
  JudgeOptions options = judgeOptionsFor(python_.spec(), contract_, overrides.limitsReruns);
  options.failsWhenSmall = [&] {
    const std::optional<Graph> small = withSmallExtents(graph);
    return small && this->run(*small, overrides).mismatch.has_value();
  };
  Outcome outcome = judgeLaunches(
      run, compiled, [&](const RunResult& result) { return judge(run.graph, *run.eager, result, runEager, options); });
  if (outcome.isBug() || overrides.dumpsIr) outcome.ir = std::move(overrides.dumpsIr ? run.ir : run.kernels);
  outcome.reached = std::move(run.reached);
  status_.rest();
  python_.ruleOutSetUp(outcome);
  outcome.steps = std::move(run.steps);
  return outcome;
}

void TorchRunner::judgeMembers(Run& run, const Pack& pack, const RunResult& compiled) {
  const JudgeOptions options = judgeOptionsFor(python_.spec(), contract_, true);
  const Rerun rerun = [&](const Graph& program, Variation variation) {
    status_.enter(kRerunStage);
    RunResult result = runEager(program, variation);
    status_.enter("judge");
    return result;
  };
  status_.enter("judge");
  // A backend may fall back on eager for all of a graph, when it lacks one operator.
  if (pack.members.size() > 1 && (compiled.failure || compiled.fallback.starts_with(kBackendFellBack))) {
    run.result.joint = judge(run.graph, *run.eager, compiled, rerun, options);
    return;
  }
  for (size_t i = 0; i < pack.members.size(); ++i) {
    run.result.outcomes.push_back(judgeLaunches(run, compiled, [&](const RunResult& result) {
      return judge(pack.members[i], pack.partOf(*run.eager, i), pack.partOf(result, i), rerun, options);
    }));
  }
}

bool TorchRunner::advance(Run& run, const Pack& pack) {
  const auto settleAsOne = [&](const Outcome& outcome) {
    (pack.members.size() == 1 ? run.result.outcomes.emplace_back() : run.result.joint) = outcome;
  };
  status_.showProgram(printGraph(run.graph));
  run.isJudged = true;
  try {
    if (!run.refusal.empty()) {
      settleAsOne({Verdict::Unsupported, run.refusal});
    } else if (!run.eager && (!runEagerSide(run) || (run.eager->failure && pack.members.size() > 1))) {
      settleAsOne(judgeEagerFailure(*run.eager->failure));
    } else if (const std::optional<RunResult> compiled = runSide(run, kCompiledStage)) {
      judgeMembers(run, pack, *compiled);
    } else {
      run.isJudged = false;
    }
  } catch (const InputError& error) {
    // An option that this release refuses, or a tensor that cannot be compared.
    run.result.outcomes.clear();
    settleAsOne({Verdict::Unsupported, error.what()});
  }
  return !run.endedInterpreter;
}

std::vector<PackResult> TorchRunner::runBatch(const std::vector<Pack>& packs) {
  const bool hasLineCoverage = greeting().at("line_coverage");
  const fs::path folder = prepareFor(packs.size() - std::ranges::count(packs, kPrecheckStage, &Pack::stopAfter));
  std::vector<Run> runs;
  for (const Pack& pack : packs) {
    Graph graph = pack.joined();
    // The custom operators of all are registered at the same time.
    if (!graph.functions.empty()) prefixNames(graph, fmt::format("p{}", runs.size()));
    const RunOverrides overrides{.stopAfter = pack.stopAfter, .without = pack.without, .shortcut = pack.shortcut};
    Run& run = runs.emplace_back(write(std::move(graph), overrides, folder / std::to_string(runs.size())));
    run.request["batched"] = true;
    run.request["compiles_once"] = run.graph.callCount() >= kManyCalls;
    if (!hasLineCoverage) run.result.lines = operatorPairs(run.graph);
  }
  python_.callOrThrow({{"do", "reset"}});
  while (!std::ranges::all_of(runs, &Run::isJudged)) {
    bool hasLostWork = false;
    for (size_t i = 0; i < runs.size(); ++i) hasLostWork |= !runs[i].isJudged && !advance(runs[i], packs[i]);
    // No one program is to blame for the time that this takes.
    status_.rest();
    if (!hasLostWork) python_.callOrThrow({{"do", "build"}});
  }
  std::vector<PackResult> results;
  results.reserve(runs.size());
  for (Run& run : runs) {
    python_.ruleOutSetUp(run.result.joint);
    for (const Outcome& outcome : run.result.outcomes) python_.ruleOutSetUp(outcome);
    results.push_back(std::move(run.result));
  }
  return results;
}

std::unique_ptr<Runner> torchRunner(const TargetSpec& spec, WorkerStatus& status) {
  return std::make_unique<TorchRunner>(spec, status);
}

}  // namespace tensift
