#pragma once

#include "targets/batch.h"
#include "targets/runner.h"
#include "targets/torch/interpreter.h"
#include "worker/worker_status.h"

namespace tensift {

// torch.compile, as it runs inside a worker.
class TorchRunner : public Runner {
 public:
  TorchRunner(const TargetSpec& spec, WorkerStatus& status) : python_(spec, status.folder()), status_(status) {}

  Outcome run(const Graph& graph, const RunOverrides& overrides) override;
  // Each program is compiled and rehearsed, then all kernels are built at once, and then it runs. Reruns are limited.
  std::vector<PackResult> runBatch(const std::vector<Pack>& packs) override;
  TorchInterpreter& python() override { return python_; }
  Environment environment() override { return greeting().at("environment"); }

 private:
  struct Run;

  const Json& greeting();
  // Gives the folder for that many programs.
  fs::path prepareFor(size_t programs);
  Run write(Graph graph, const RunOverrides& overrides, const fs::path& folder);
  // Nothing while it waits for its kernels.
  std::optional<RunResult> runSide(Run& run, std::string_view side);
  // Whether there is anything to compare its result with.
  bool runEagerSide(Run& run);
  // Of what the compiled side gave first, and with each other block size of its kernels.
  static Outcome judgeLaunches(const Run& run, const RunResult& compiled,
                               const std::function<Outcome(const RunResult&)>& judgeOne);
  // Takes `run` as far as it can go. False if the interpreter has lost what it had compiled.
  bool advance(Run& run, const Pack& pack);
  void judgeMembers(Run& run, const Pack& pack, const RunResult& compiled);

  TorchInterpreter python_;
  WorkerStatus& status_;
  // Kept, since a program may end the interpreter before it is judged.
  Json contract_;
  size_t programsWritten_ = 0;
  size_t programsInInterpreter_ = 0;
};

}  // namespace tensift
