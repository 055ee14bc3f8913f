#pragma once

#include <memory>
#include <set>

#include "outcome/outcome.h"
#include "targets/target_spec.h"
#include "targets/torch/header_cache.h"
#include "worker/process.h"

namespace tensift {

// A worker's Python process. It starts when it is first asked something. Once warm it answers from a fork of itself, so
// that a death costs no new start, unless it holds a GPU.
class TorchInterpreter {
 public:
  TorchInterpreter(TargetSpec spec, const fs::path& scratch);

  // Before it is first asked anything. `focus` holds files and folders.
  void measureCoverage(std::vector<std::string> focus) { focus_ = std::move(focus); }

  // Has it compile once, so that a broken set-up is not taken for a bug. Gives what it said of itself.
  const Json& warmUp();
  // What its backend has declared or was noticed to do, for withContract. It warms up.
  const Json& contract() { return warmUp().at("contract"); }
  // What the user should hear once, if it is warm. Mostly empty.
  std::string notice() const;
  // Nothing if it has died. Throws InputError if it refuses the request.
  std::optional<Json> ask(const Json& request);
  // The same, but its death is a SetupError.
  Json callOrThrow(const Json& request);
  // Calls a function of the Python package, such as "capture.runner.start".
  Json call(std::string_view function, const Json& arguments = Json::object());
  // Throws SetupError if a crash may be the fault of the toolchain or the disk, and a trivial program fails too.
  void ruleOutSetUp(const Outcome& outcome);
  // After `ask` gave nothing.
  Failure takeDeath();
  // What it is asked next goes to a process that has compiled nothing but the warm-up.
  void refresh();

  // Emptied, for one program and the large tensors that it gives.
  const fs::path& newProgramFolder() const;
  const TargetSpec& spec() const { return spec_; }

 private:
  void launch();
  void tidyCaches() const;
  std::optional<Json> exchange(const Json& request, std::chrono::steady_clock::time_point deadline);

  TargetSpec spec_;
  fs::path folder_;
  fs::path programFolder_;
  fs::path lasting_;
  std::optional<HeaderHold> linkedHeaders_;
  std::optional<std::vector<std::string>> focus_;
  std::unique_ptr<Process> process_;
  Json greeting_;
  std::set<std::string> provedErrors_;
  std::optional<Failure> deathOfFork_;
};

}  // namespace tensift
