// tensift-worker SCRATCH_FOLDER TARGET_JSON: the process that holds LibTorch and a target. Only tensift starts it.

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>

#include "capture/script_run.h"
#include "capture/script_session.h"
#include "fuzz/fuzz_loop.h"
#include "fuzz/generator.h"
#include "fuzz/proposals.h"
#include "fuzz/reach.h"
#include "graph/imitation.h"
#include "graph/text.h"
#include "outcome/json.h"
#include "targets/builtin_target.h"
#include "targets/forks.h"
#include "targets/torch_target.h"
#include "targets/worker.h"

namespace tensift {
namespace {

// A C++ compiler that Python has started would outlive both.
void takeGroupAlongWhenOrphaned() {
  std::signal(SIGPWR, [](int) { kill(-getpid(), SIGKILL); });
  prctl(PR_SET_PDEATHSIG, SIGPWR);
}

class Server {
 public:
  Server(fs::path scratch, TargetSpec spec) : scratch_(std::move(scratch)), spec_(std::move(spec)), beacon_(scratch_) {
    if (!spec_.isTorch()) {
      // Builds the table of ATen's operators, once for all forks.
      hasInPlaceForm("add");
      serveFromForks(channel_, scratch_ / kWorkerLog);
    }
    beacon_.recordFatalSignals();
  }

  void serve() {
    while (const std::optional<Json> request = channel_.receive()) {
      if (request->contains("focus")) {
        python().measureCoverage(request->at("focus"));
        continue;
      }
      Json response = respond(*request);
      if (python_ && !python_->lackingHooks().empty()) response["lacks"] = python_->lackingHooks();
      beacon_.rest();
      channel_.send(response);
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
    if (task == "environment") return target().environment();
    if (task == "retire") return retire();
    if (task == "batch") return torch().runBatch(request.at("packs"));
    if (task == "propose") return propose(request.at("orders"), builtin(), beacon_);
    if (task == "fuzz") runFuzzLoop(request.at("orders"), scratch_, builtin(), beacon_, channel_);
    if (task == "python") return python().call(request.at("function").get<std::string>(), request.at("arguments"));
    if (task == "script") return watchScript(python(), beacon_, request);
    if (task == "repro") return runAsItIs(python(), request);
    if (task == "tables") {
      OperatorTables tables = python().insist({{"tables", true}});
      tables["reached"] = operatorsReached();
      return tables;
    }
    if (task == "generate") {
      Random random(request.at("seed"));
      beacon_.enter(kEagerStage);
      const auto onTrial = [&](const Graph& trial) { beacon_.showProgram(printGraph(trial)); };
      const Aim aim = request.at("aim").is_null() ? Aim() : request["aim"].get<Aim>();
      Graph graph = generateProgram(random, request.at("operators"), onTrial, aim);
      aim.setOptionsOf(graph);
      return printGraph(graph);
    }
    const Graph graph = parseGraph(request.at("graph").get<std::string>());
    if (task == "run") return target().run(graph, request.at("probe"));
    if (task == "trace") {
      beacon_.enter(kEagerStage);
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

  // On torch it is the interpreter that a program leaves its marks on.
  Json retire() {
    if (!spec_.isTorch()) std::_Exit(1);
    python().refresh();
    return {};
  }

  TorchInterpreter& python() { return python_ ? *python_ : python_.emplace(spec_, scratch_); }
  TorchTarget& torch() { return torch_ ? *torch_ : torch_.emplace(python(), beacon_); }
  Target& target() { return spec_.isTorch() ? static_cast<Target&>(torch()) : builtin(); }

  LocalTarget& builtin() {
    if (!builtin_) builtin_ = makeBuiltinTarget(spec_, beacon_);
    return *builtin_;
  }

  fs::path scratch_;
  TargetSpec spec_;
  Beacon beacon_;
  Channel channel_{kChannelDescriptor};
  std::optional<TorchInterpreter> python_;
  std::optional<TorchTarget> torch_;
  std::unique_ptr<LocalTarget> builtin_;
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
