#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "graph/python.h"

namespace tensift {

inline constexpr std::string_view kBuiltinTarget = "builtin";
inline constexpr std::string_view kTorchTarget = "torch";
inline constexpr std::string_view kInterpreterBackend = "interpreter";
inline constexpr std::string_view kJitBackend = "jit";

// Versions and hardware facts for a report, by name.
using Environment = std::map<std::string, std::string>;

// All that it takes to run a program the same way again.
struct TargetSpec {
  std::string name{kBuiltinTarget};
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

  bool isTorch() const { return name == kTorchTarget; }
  bool usesInductor() const { return isTorch() && settings.backend == CompileSettings().backend; }
  // The command-line options that choose this target.
  std::string options() const;
  // "torch", "torch[acme.backend, cuda]": whose bugs it shows, on whichever release.
  std::string compiler() const;
};

void to_json(nlohmann::json& json, const TargetSpec& spec);
void from_json(const nlohmann::json& json, TargetSpec& spec);

}  // namespace tensift
