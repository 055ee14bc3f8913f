#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "emit/python.h"
#include "oracle/judge/unpromised.h"
#include "support/files.h"

namespace tensift {

struct TargetKind;

// What a target can do, as it is configured.
struct Capabilities {
  // It is a part of the PyTorch that --torch or --python chooses, and takes scripts as well as graphs.
  bool runsInPython = false;
  // A program takes long, so a campaign picks the novel ones, runs them in batches and postpones reductions.
  bool runsBatches = false;
  // With a C++ compiler, in one call for a whole batch.
  bool buildsKernels = false;
  bool takesInductorOptions = false;
  // It can stop after the stages of outcome/run_overrides.h, and after kPrecheckStage.
  bool stopsEarly = false;
  // Those of corpus/known/ are its own.
  bool hasKnownBugs = false;
  // It compiles the forward pass alone.
  bool lacksGradients = false;
  // Its programs are meant for CUDA, and their kernels run on an interpreter.
  bool simulatesGpu = false;
  Unpromised unpromised{};
  // It starts from torch.export, and not from torch.compile.
  bool isDeployed = false;
};

// Versions and hardware facts for a report, by name.
using Environment = std::map<std::string, std::string>;

// All that it takes to run a program the same way again.
struct TargetSpec {
  std::string name = "builtin";
  // For builtin.
  std::vector<std::string> faults{};
  // For torch: the interpreter, and the release if --torch chose it.
  std::string python{};
  std::string release{};
  CompileSettings settings{};
  // For one program.
  double timeoutSeconds = 10;
  // For a stranger's script, and for all that is made of it.
  bool isSandboxed = false;
  // For builtin: one back end instead of both, and the passes that are switched off.
  std::string builtinBackend{};
  std::vector<std::string> without{};
  // What the sandbox lets through beyond the usual. It is granted for one command, and never stored.
  std::vector<std::string> scriptFolders{};
  std::vector<std::string> readablePaths{};
  std::vector<std::string> passedVariables{};

  // A store may hold bugs of a target that this build lacks, whose kind can do nothing.
  const TargetKind& kind() const;
  Capabilities can() const;
  // What --backend would choose it. Empty if it runs all of its own.
  std::string backend() const { return can().runsInPython ? settings.backend : builtinBackend; }
  // The command-line options that choose this target.
  std::string options() const;
  // "torch", "torch[acme.backend, cuda]": whose bugs it shows, on whichever release.
  std::string compiler() const;
  // For a repro, which is meant for the real device.
  CompileSettings settingsOfRepro() const;
  // What its compiler has learned about the machine, and its precompiled header.
  fs::path lastingCache() const;
};

// The same target in the PyTorch of `other`.
TargetSpec withPythonOf(const TargetSpec& other, TargetSpec spec);

void to_json(nlohmann::json& json, const TargetSpec& spec);
void from_json(const nlohmann::json& json, TargetSpec& spec);

}  // namespace tensift
