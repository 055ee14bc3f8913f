#include <fmt/format.h>

#include <utility>

#include "oracle/eager.h"
#include "oracle/judge.h"
#include "outcome/json.h"
#include "support/embedded.h"
#include "support/error.h"
#include "support/text.h"
#include "targets/local_targets.h"
#include "targets/process.h"

namespace tensift {
namespace {

// Inductor keeps every kernel loaded and on disk, so an interpreter is replaced after this many programs.
constexpr int kProgramsPerInterpreter = 500;
constexpr std::chrono::minutes kStartLimit(15);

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
  TorchTarget(TargetSpec spec, Beacon& beacon, const fs::path& scratch, bool measuresCoverage)
      : spec_(std::move(spec)), beacon_(beacon), folder_(scratch / "python"), measuresCoverage_(measuresCoverage) {}

  Outcome run(const Graph& graph) override {
    if (programsRun_ >= kProgramsPerInterpreter) python_.reset();
    start();
    Json request = writeProgram(graph);
    const RunResult eager = runSide(request, kEagerStage);
    if (!python_) return judgeEagerFailure(*eager.failure);
    const RunResult compiled = runSide(request, kCompiledStage);
    if (measuresCoverage_ && !hasLineCoverage_) coverage_ = operatorPairs(graph);
    beacon_.enter("judge");
    return judge(graph, eager, compiled, runEager);
  }

  Environment environment() override {
    start();
    return environment_;
  }

  std::vector<uint32_t> takeNewCoverage() override { return std::exchange(coverage_, {}); }

  OperatorTables operatorTables() {
    launch();
    return askAtStart({{"tables", true}});
  }

 private:
  void launch() {
    beacon_.rest();
    fs::remove_all(folder_);
    for (const auto& [path, content] : embeddedFiles()) {
      if (path.starts_with("targets/")) writeFile(folder_ / fs::path(path).filename(), content);
    }
    // What Inductor learns about the machine, and its precompiled header, save a fresh worker many seconds.
    const fs::path lasting = cacheFolder() / "inductor" / fmt::format("{:016x}", stableHash(spec_.python));
    fs::create_directories(lasting);
    const char* path = std::getenv("PATH");
    python_ = std::make_unique<Process>(Launch{
        {spec_.python, folder_ / "torch_worker.py"},
        // Without its environment's own g++ on PATH, Inductor may silently emit scalar code.
        {{"PATH", fmt::format("{}:{}", fs::path(spec_.python).parent_path().string(), path == nullptr ? "" : path)},
         {"TMPDIR", lasting},
         {"TORCHINDUCTOR_CACHE_DIR", lasting / "warm-up"},
         {"TORCHINDUCTOR_COMPILE_THREADS", "1"},
         {"TORCHINDUCTOR_FX_GRAPH_CACHE", "0"},
         {"TORCHINDUCTOR_AUTOGRAD_CACHE", "0"},
         {"PYTHONHASHSEED", "0"}},
        folder_ / "python.log"});
    programsRun_ = 0;
  }

  Json askAtStart(const Json& request) {
    if (auto reply = ask(request, std::chrono::steady_clock::now() + kStartLimit)) return *reply;
    const std::string cause = python_->hasEnded() ? python_->death().trace : "it does not answer";
    throw SetupError(fmt::format("{} cannot run torch.compile:\n{}", spec_.python, cause));
  }

  void start() {
    if (python_) return;
    launch();
    const Json reply = askAtStart({{"backend", spec_.settings.backend},
                                   {"device", spec_.settings.device},
                                   {"coverage", measuresCoverage_},
                                   {"cache", folder_ / "kernels"}});
    environment_ = reply.at("environment");
    hasLineCoverage_ = reply.at("line_coverage");
  }

  // Nothing if the interpreter has ended or the deadline has passed. Throws InputError if it refuses the request.
  std::optional<Json> ask(const Json& request, std::chrono::steady_clock::time_point deadline) {
    python_->channel().send(request);
    while (true) {
      const bool isOver = python_->hasEnded() || std::chrono::steady_clock::now() > deadline;
      std::optional<Json> reply = python_->receive(std::chrono::milliseconds(100));
      if (reply && reply->contains("refusal")) throw InputError(reply->at("refusal").get<std::string>());
      if (reply || isOver) return reply;
    }
  }

  Json writeProgram(const Graph& graph) {
    const PythonProgram program = emitPython(graph, spec_.settings);
    // A name of its own, because Python remembers source lines by file name.
    const fs::path folder = folder_ / "programs";
    const fs::path script = folder / fmt::format("program_{}.py", ++programsRun_);
    fs::remove_all(folder);
    writeFile(script, program.source);
    for (const auto& [name, content] : program.dataFiles) writeFile(folder / name, content);
    Json request{{"script", script}, {"backward", graph.backward}};
    for (size_t call = 0; call < graph.callCount(); ++call) request["calls"].push_back(inputFunctionName(call));
    return request;
  }

  RunResult runSide(Json& request, std::string_view side) {
    beacon_.enter(side);
    request["side"] = side;
    // The supervisor watches for a hang.
    const auto reply = ask(request, std::chrono::steady_clock::time_point::max());
    if (!reply) {
      Failure death = std::exchange(python_, nullptr)->death();
      death.stage = side;
      return {death};
    }
    for (const Json& line : reply->at("coverage")) coverage_.push_back(line);
    if (reply->value("spent", false)) python_.reset();
    return *reply;
  }

  TargetSpec spec_;
  Beacon& beacon_;
  fs::path folder_;
  bool measuresCoverage_;
  std::unique_ptr<Process> python_;
  int programsRun_ = 0;
  Environment environment_;
  bool hasLineCoverage_ = false;
  std::vector<uint32_t> coverage_;
};

}  // namespace

OperatorTables inductorTables(const TargetSpec& spec, Beacon& beacon, const fs::path& scratch) {
  return TorchTarget(spec, beacon, scratch, false).operatorTables();
}

std::unique_ptr<LocalTarget> makeTorchTarget(const TargetSpec& spec, Beacon& beacon, const fs::path& scratch,
                                             bool measuresCoverage) {
  return std::make_unique<TorchTarget>(spec, beacon, scratch, measuresCoverage);
}

}  // namespace tensift
