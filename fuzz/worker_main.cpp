// tensift-worker SCRATCH_FOLDER TARGET_JSON: the process that holds LibTorch and a target. Only tensift starts it.

#include <fcntl.h>
#include <fmt/format.h>

#include "capture/script_session.h"
#include "fuzz/fuzz_loop.h"
#include "fuzz/generator.h"
#include "fuzz/reach.h"
#include "graph/imitation.h"
#include "graph/text.h"
#include "outcome/json.h"
#include "targets/forks.h"
#include "targets/local_targets.h"
#include "targets/worker.h"

namespace tensift {
namespace {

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
      const Json response = respond(*request);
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
    if (task == "environment") return target(false).environment();
    if (task == "retire") std::_Exit(1);
    if (task == "fuzz") runFuzzLoop(request.at("orders"), scratch_, target(true), beacon_, channel_);
    if (task == "python") return python(false).call(request.at("function").get<std::string>(), request.at("arguments"));
    if (task == "script") return watchScript(python(false), beacon_, request);
    if (task == "fresh") return runInFreshInterpreter(python(false), request);
    if (task == "tables") {
      OperatorTables tables = python(false).insist({{"tables", true}});
      tables["reached"] = operatorsReached();
      return tables;
    }
    if (task == "generate") {
      Random random(request.at("seed"));
      beacon_.enter(kEagerStage);
      const auto onTrial = [&](const Graph& trial) { beacon_.showProgram(printGraph(trial)); };
      return printGraph(generateProgram(random, request.at("operators"), onTrial));
    }
    const Graph graph = parseGraph(request.at("graph").get<std::string>());
    if (task == "run") return target(false).run(graph, request.at("probe"));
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

  TorchInterpreter& python(bool measuresCoverage) {
    if (!python_) python_.emplace(spec_, scratch_, measuresCoverage);
    return *python_;
  }

  LocalTarget& target(bool measuresCoverage) {
    if (!target_) {
      target_ =
          spec_.isTorch() ? makeTorchTarget(python(measuresCoverage), beacon_) : makeBuiltinTarget(spec_, beacon_);
    }
    return *target_;
  }

  fs::path scratch_;
  TargetSpec spec_;
  Beacon beacon_;
  Channel channel_{kChannelDescriptor};
  std::optional<TorchInterpreter> python_;
  std::unique_ptr<LocalTarget> target_;
};

}  // namespace
}  // namespace tensift

int main(int argc, char** argv) {
  if (argc != 3 || fcntl(tensift::kChannelDescriptor, F_SETFD, FD_CLOEXEC) != 0) {
    fmt::print(stderr, "tensift-worker is started by tensift, not by hand\n");
    return 2;
  }
  tensift::Server(argv[1], tensift::Json::parse(argv[2])).serve();
}
