#include <fmt/format.h>

#include <utility>

#include "oracle/eager.h"
#include "oracle/judge.h"
#include "outcome/json.h"
#include "support/text.h"
#include "targets/local_targets.h"

namespace tensift {
namespace {

// Inductor keeps every kernel loaded and on disk, so an interpreter is replaced after this many programs.
constexpr int kProgramsPerInterpreter = 500;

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

class TorchTarget : public LocalTarget {
 public:
  TorchTarget(TorchInterpreter& python, Beacon& beacon) : python_(python), beacon_(beacon) {}

  Outcome run(const Graph& graph, const Probe& probe) override {
    if (++programsRun_ % kProgramsPerInterpreter == 0) python_.end();
    const bool hasLineCoverage = greeting().at("line_coverage");
    Json request = writeProgram(graph);
    request["probe"] = probe;
    const RunResult eager = runSide(request, kEagerStage);
    if (!python_.isRunning() || (eager.failure && eager.failure->processDied)) return judgeEagerFailure(*eager.failure);
    const RunResult compiled = runSide(request, kCompiledStage);
    if (!hasLineCoverage) coverage_ = operatorPairs(graph);
    beacon_.enter("judge");
    Outcome outcome = judge(graph, eager, compiled, runEager, probe.isHasty);
    outcome.steps = std::exchange(steps_, {});
    return outcome;
  }

  Environment environment() override { return greeting().at("environment"); }

  std::vector<uint32_t> takeNewCoverage(size_t /*programSize*/) override { return std::exchange(coverage_, {}); }

 private:
  const Json& greeting() {
    beacon_.rest();
    return python_.warmUp();
  }

  Json writeProgram(const Graph& graph) {
    const PythonProgram program = emitPython(graph, python_.spec().settings);
    const fs::path& folder = python_.newProgramFolder();
    // A name of its own, because Python remembers source lines by file name.
    const fs::path script = folder / fmt::format("program_{}.py", programsRun_);
    writeFile(script, program.source);
    for (const auto& [name, content] : program.dataFiles) writeFile(folder / name, content);
    Json request{{"script", script}, {"backward", graph.backward}};
    for (size_t call = 0; call < graph.callCount(); ++call) request["calls"].push_back(inputFunctionName(call));
    return request;
  }

  RunResult runSide(Json& request, std::string_view side) {
    beacon_.enter(side);
    request["side"] = side;
    const auto reply = python_.ask(request);
    if (!reply) {
      Failure death = python_.takeDeath();
      death.stage = side;
      return {death};
    }
    for (const Json& line : reply->at("coverage")) coverage_.push_back(line);
    steps_ = reply->at("steps");
    RunResult result = *reply;
    if (reply->value("spent", false)) python_.end();
    return result;
  }

  TorchInterpreter& python_;
  Beacon& beacon_;
  int programsRun_ = 0;
  std::vector<uint32_t> coverage_;
  std::vector<std::string> steps_;
};

}  // namespace

std::unique_ptr<LocalTarget> makeTorchTarget(TorchInterpreter& python, Beacon& beacon) {
  return std::make_unique<TorchTarget>(python, beacon);
}

}  // namespace tensift
