#pragma once

#include "targets/batch.h"
#include "targets/beacon.h"
#include "targets/target.h"
#include "targets/torch_interpreter.h"

namespace tensift {

// torch.compile, as it runs inside a worker.
class TorchTarget : public Target {
 public:
  TorchTarget(TorchInterpreter& python, Beacon& beacon) : python_(python), beacon_(beacon) {}

  Outcome run(const Graph& graph, const Probe& probe) override;
  // Each program is compiled and rehearsed, then all kernels are built at once, and then it runs. The judge is hasty.
  std::vector<PackResult> runBatch(const std::vector<Pack>& packs);
  Environment environment() override { return greeting().at("environment"); }

 private:
  struct Run;

  const Json& greeting();
  // Gives the folder for that many programs.
  fs::path prepareFor(size_t programs);
  Run write(Graph graph, const Probe& probe, const fs::path& folder);
  // Nothing while it waits for its kernels.
  std::optional<RunResult> runSide(Run& run, std::string_view side);
  // Whether there is anything to compare its result with.
  bool runEagerSide(Run& run);
  // Takes `run` as far as it can go. False if the interpreter has lost what it had compiled.
  bool advance(Run& run, const Pack& pack);
  void judgeMembers(Run& run, const Pack& pack, const RunResult& compiled);

  TorchInterpreter& python_;
  Beacon& beacon_;
  size_t programsWritten_ = 0;
  size_t programsInInterpreter_ = 0;
};

}  // namespace tensift
