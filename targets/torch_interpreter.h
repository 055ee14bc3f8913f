#pragma once

#include <memory>

#include "outcome/target_spec.h"
#include "targets/process.h"

namespace tensift {

// What Inductor has learned about the machine in this interpreter, and its precompiled header.
fs::path lastingInductorCache(const TargetSpec& spec);

// A worker's Python process. It starts when it is first asked something, and again after it has died.
class TorchInterpreter {
 public:
  TorchInterpreter(TargetSpec spec, const fs::path& scratch, bool measuresCoverage);

  // Has it compile once, so that a broken set-up is not taken for a bug. Gives what it said of itself.
  const Json& warmUp();
  // Nothing if it has died. Throws InputError if it refuses the request.
  std::optional<Json> ask(const Json& request);
  // The same, but its death is a SetupError.
  Json insist(const Json& request);
  // Calls "module.function" of the embedded Python files.
  Json call(std::string_view function, const Json& arguments = Json::object());
  // After `ask` gave nothing.
  Failure takeDeath();
  bool isRunning() const { return process_ != nullptr; }
  void end() { process_.reset(); }

  // Emptied, for one program and the large tensors that it gives.
  const fs::path& newProgramFolder() const;
  const TargetSpec& spec() const { return spec_; }

 private:
  void launch();

  TargetSpec spec_;
  fs::path folder_;
  fs::path programFolder_;
  bool measuresCoverage_;
  std::unique_ptr<Process> process_;
  Json greeting_;
};

}  // namespace tensift
