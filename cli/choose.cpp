#include "cli/choose.h"

#include <fmt/format.h>

#include <random>

#include "compiler/faults.h"
#include "graph/text.h"
#include "support/files.h"
#include "support/interrupt.h"
#include "support/text.h"
#include "targets/torch_release.h"

namespace tensift {
namespace {

constexpr double kBuiltinTimeoutSeconds = 10;
constexpr double kTorchTimeoutSeconds = 120;
constexpr std::string_view kInterpreter = "interpreter";

// The first option that only the torch target can follow.
std::string_view torchOnlyOption(const Options& options) {
  if (!options.torch.empty()) return "--torch";
  if (!options.python.empty()) return "--python";
  if (!options.backend.empty() && options.backend != kInterpreter) return "--backend";
  if (!options.device.empty() && options.device != "cpu") return "--device";
  return "";
}

TargetSpec builtinSpec(const Options& options) {
  return {.faults = options.faults, .timeoutSeconds = options.timeoutSeconds.value_or(kBuiltinTimeoutSeconds)};
}

TargetSpec torchSpec(const Options& options) {
  TargetSpec spec{.name = std::string(kTorchTarget),
                  .timeoutSeconds = options.timeoutSeconds.value_or(kTorchTimeoutSeconds)};
  if (options.python.empty()) spec.release = options.torch.empty() ? bundledRelease() : options.torch;
  spec.python = options.python.empty() ? pythonForRelease(spec.release) : findPython(options.python);
  if (!options.backend.empty() && options.backend != kInterpreter) spec.settings.backend = options.backend;
  if (!options.device.empty()) spec.settings.device = options.device;
  return spec;
}

}  // namespace

std::vector<TargetSpec> chooseTargets(const Options& options, bool defaultsToBoth) {
  if (!options.target.empty() && options.target != kBuiltinTarget && options.target != kTorchTarget) {
    throw InputError(fmt::format("there is no target '{}'; choose builtin or torch", options.target));
  }
  if (!options.torch.empty() && !options.python.empty()) throw InputError("give either --torch or --python, not both");
  const compiler::FaultSet checked(options.faults);

  const std::string_view torchOption = torchOnlyOption(options);
  const bool isUnnamed = options.target.empty();
  const bool usesTorch = isUnnamed ? defaultsToBoth || !torchOption.empty() : options.target == kTorchTarget;
  const bool usesBuiltin = !usesTorch || (isUnnamed && defaultsToBoth);
  if (!usesTorch && torchOption == "--backend") {
    throw InputError(fmt::format("builtin has no backend '{}'; it has {}", options.backend, kInterpreter));
  }
  if (!usesTorch && !torchOption.empty())
    throw InputError(fmt::format("{} is for the torch target, not builtin", torchOption));
  if (!usesBuiltin && !options.faults.empty()) throw InputError("--fault is for the builtin target, not torch");
  if (!usesBuiltin && options.backend == kInterpreter)
    throw InputError("the interpreter is builtin's backend, not torch's");

  catchInterruptSignals();
  std::vector<TargetSpec> targets;
  if (usesBuiltin) targets.push_back(builtinSpec(options));
  if (usesTorch) targets.push_back(torchSpec(options));
  return targets;
}

std::string targetArguments(const Options& options) {
  std::string text;
  const auto add = [&](std::string_view name, const std::string& value) {
    if (!value.empty()) text += fmt::format(" --{} {}", name, shellQuote(value));
  };
  add("target", options.target);
  add("torch", options.torch);
  add("python", options.python);
  add("backend", options.backend);
  add("device", options.device);
  for (const std::string& fault : options.faults) add("fault", fault);
  return text;
}

Graph loadGraph(const std::string& path, SupervisedTarget& target) {
  const std::string text = readFile(path == "-" ? "/dev/stdin" : path);
  try {
    Graph graph = parseGraph(text);
    target.check(text);
    return graph;
  } catch (const GraphError& error) {
    throw InputError(fmt::format("{}:{}", path, error.what()));
  }
}

uint64_t chooseSeed(const Options& options) { return options.seed.value_or(std::random_device()()); }

}  // namespace tensift
