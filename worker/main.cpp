// tensift-worker SCRATCH_FOLDER TARGET_JSON: the process that holds LibTorch and a target. Only tensift starts it.

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>

#include "capture/script_run.h"
#include "capture/script_session.h"
#include "capture/watched_run.h"
#include "fuzz/around/neighbours.h"
#include "fuzz/campaign/fuzz_loop.h"
#include "fuzz/generators/generator.h"
#include "fuzz/generators/reach.h"
#include "fuzz/schedule/proposals.h"
#include "graph/ir/imitation.h"
#include "graph/text/text.h"
#include "outcome/json.h"
#include "targets/torch/interpreter.h"
#include "targets/worker_process.h"
#include "worker/forks.h"

namespace tensift {
namespace {

// A C++ compiler that Python has started would outlive both.
void takeGroupAlongWhenOrphaned() {
  std::signal(SIGPWR, [](int) { kill(-getpid(), SIGKILL); });
  prctl(PR_SET_PDEATHSIG, SIGPWR);
}

class Server {
 public:
  Server(fs::path scratch, TargetSpec spec) : scratch_(std::move(scratch)), spec_(std::move(spec)), status_(scratch_) {
    if (!spec_.can().runsInPython) {
      // Builds the table of ATen's operators, once for all forks.
      hasInPlaceForm("add");
      serveFromForks(channel_, scratch_ / kWorkerLog);
    }
    status_.recordFatalSignals();
  }

  void serve() {
    while (const std::optional<Json> request = channel_.receive()) {
      if (request->contains("focus")) {
        python().measureCoverage(request->at("focus"));
        continue;
      }
      Json response = respond(*request);
      if (runner_ && spec_.can().runsInPython && !python().notice().empty()) response["notice"] = python().notice();
      status_.enter(kAnswerStage);
      channel_.send(response);
      status_.rest();
    }
  }

 private:
  Json respond(const Json& request) {
    try {
      return {{"reply", answer(request)}};
    } catch (const GraphError& error) {
      return {{"error", "graph"},
              {"message", error.cause},
              {"line", error.position.line},
              {"column", error.position.column}};
    } catch (const InputError& error) {
      return {{"error", "input"}, {"message", error.what()}};
    } catch (const std::exception& error) {
      return {{"error", "setup"}, {"message", error.what()}};
    }
  }

  Json answer(const Json& request) {
    const std::string task = request.at("do");
    if (task == "environment") return runner().environment();
    if (task == "retire") return retire();
    if (task == "batch") return runner().runBatch(request.at("packs"));
    if (task == "propose") return propose(request.at("orders"), runner(), status_);
    if (task == "fuzz") runFuzzLoop(request.at("orders"), scratch_, runner(), status_, channel_);
    if (task == "python") return python().call(request.at("function").get<std::string>(), request.at("arguments"));
    if (task == "script") return watchScript(python(), status_, request);
    if (task == "events") return takeEvents(request);
    if (task == "scripts") return askGenerator(request);
    if (task == "repro") return runAsItIs(python(), request);
    if (task == "tables") {
      Json tables = python().callOrThrow({{"tables", true}});
      tables["reached"] = operatorsReached();
      return tables;
    }
    if (task == "neighbours") {
      status_.enter(kEagerStage);
      return neighboursOf(request.at("orders"), [&](const Graph& trial) { status_.showProgram(printGraph(trial)); });
    }
    if (task == "generate") {
      status_.enter(kEagerStage);
      return printGraph(
          generateSample(request.at("orders"), [&](const Graph& trial) { status_.showProgram(printGraph(trial)); }));
    }
    const Graph graph = parseGraph(request.at("graph").get<std::string>());
    if (task == "run") return runner().run(graph, request.at("overrides"));
    if (task == "trace") {
      status_.enter(kEagerStage);
      Trace trace = traceEager(graph);
      for (auto& [name, tensor] : trace.values) {
        if (!request.at("floats") && isFloat(tensor.type.dtype)) tensor.cells.clear();
        abridge(tensor);
      }
      return trace;
    }
    checkOperatorsExist(graph);
    return {};
  }

  // Of a Python that tensift has not started. The reply is null until the last of them.
  Json takeEvents(const Json& request) {
    if (!live_) live_.emplace(spec_, status_, request.at("contract"), request.at("graphs"), true);
    for (const Json& event : request.at("events")) live_->take(event);
    if (!request.at("concludes")) return {};
    const Json reply = live_->replyWith(live_->conclusion());
    live_.reset();
    return reply;
  }

  // Null if the script has ended the interpreter.
  Json askGenerator(const Json& request) {
    python().warmUp();
    python().newProgramFolder();
    if (std::optional<Json> reply = python().ask(request)) return *reply;
    python().takeDeath();
    return nullptr;
  }

  // In Python it is the interpreter that a program leaves its marks on.
  Json retire() {
    if (!spec_.can().runsInPython) std::_Exit(1);
    python().refresh();
    return {};
  }

  Runner& runner() {
    if (!runner_) runner_ = makeRunner(spec_, status_);
    return *runner_;
  }

  TorchInterpreter& python() { return runner().python(); }

  fs::path scratch_;
  TargetSpec spec_;
  WorkerStatus status_;
  Channel channel_{kChannelDescriptor};
  std::unique_ptr<Runner> runner_;
  std::optional<WatchedRun> live_;
};

}  // namespace
}  // namespace tensift

int main(int argc, char** argv) {
  if (argc != 3 || fcntl(tensift::kChannelDescriptor, F_SETFD, FD_CLOEXEC) != 0) {
    fmt::print(stderr, "tensift-worker is started by tensift, not by hand\n");
    return 2;
  }
  tensift::takeGroupAlongWhenOrphaned();
  tensift::Server(argv[1], tensift::Json::parse(argv[2])).serve();
}
