#include "cli/choose.h"

#include <fmt/ranges.h>

#include <random>

#include "compiler/context.h"
#include "graph/input_rules.h"
#include "graph/text.h"
#include "support/interrupt.h"
#include "support/text.h"
#include "support/user_file.h"
#include "targets/sandbox_policy.h"
#include "targets/torch_release.h"

namespace tensift {
namespace {

constexpr double kBuiltinTimeoutSeconds = 10;
constexpr double kTorchTimeoutSeconds = 120;
constexpr double kScriptTimeoutSeconds = 300;
constexpr size_t kMaxGraphMegabytes = 64;
constexpr int64_t kMaxElementsOfAllInputs = 8 * kMaxInputElements;

bool namesBuiltinBackend(const Options& options) {
  return options.backend == kInterpreterBackend || options.backend == kJitBackend;
}

// The first option that only the torch target can follow.
std::string_view torchOnlyOption(const Options& options) {
  if (!options.torch.empty()) return "--torch";
  if (!options.python.empty()) return "--python";
  if (!options.backend.empty() && !namesBuiltinBackend(options)) return "--backend";
  if (!options.device.empty() && options.device != "cpu") return "--device";
  if (!options.imports.empty()) return "--import";
  if (!options.focus.empty()) return "--focus";
  if (!options.baseline.empty()) return "--baseline";
  return "";
}

// The first option that only builtin can follow.
std::string builtinOnlyOption(const Options& options) {
  if (!options.faults.empty()) return "--fault";
  if (!options.without.empty()) return "--without";
  if (options.dumpsIr) return "--dump-ir";
  return namesBuiltinBackend(options) ? "--backend " + options.backend : "";
}

TargetSpec builtinSpec(const Options& options) {
  const auto passes = compiler::optionalPasses();
  for (const std::string& pass : options.without) {
    if (std::ranges::count(passes, pass) > 0) continue;
    throw InputError(fmt::format("--without: '{}' is no pass that can be switched off; choose from {}", pass,
                                 fmt::join(passes, ", ")));
  }
  return {.faults = options.faults,
          .timeoutSeconds = options.timeoutSeconds.value_or(kBuiltinTimeoutSeconds),
          .builtinBackend = namesBuiltinBackend(options) ? options.backend : "",
          .without = options.without};
}

TargetSpec torchSpec(const Options& options) {
  TargetSpec spec{.name = std::string(kTorchTarget),
                  .timeoutSeconds = options.timeoutSeconds.value_or(kTorchTimeoutSeconds)};
  if (options.python.empty()) spec.release = options.torch.empty() ? bundledRelease() : fullRelease(options.torch);
  spec.python = options.python.empty() ? pythonForRelease(spec.release) : findPython(options.python);
  if (!options.backend.empty() && !namesBuiltinBackend(options)) spec.settings.backend = options.backend;
  if (!options.device.empty()) spec.settings.device = options.device;
  spec.settings.imports = options.imports;
  spec.readablePaths = options.readablePaths;
  spec.passedVariables = options.passedVariables;
  return spec;
}

void checkInputsFit(const std::string& path, const Graph& graph) {
  int64_t elements = 0;
  for (size_t call = 0; call < graph.callCount(); ++call) {
    for (const Input& input : graph.inputsOfCall(call)) elements += elementCount(input.type.shape);
  }
  if (elements <= kMaxElementsOfAllInputs) return;
  throw InputError(fmt::format("{}: the inputs of all calls have {} elements, and the limit is {}", path, elements,
                               kMaxElementsOfAllInputs));
}

bool choosesSandbox(const Options& options) {
  if (options.noSandbox || canSandbox()) return !options.noSandbox;
  throw SetupError(
      "this system allows no sandbox (Landlock, from Linux 5.13), so the script would run with all of your rights; "
      "give --no-sandbox if you trust it, or if this is a container that can be thrown away");
}

}  // namespace

void checkTargetName(const std::string& name) {
  if (!name.empty() && name != kBuiltinTarget && name != kTorchTarget)
    throw InputError(fmt::format("there is no target '{}'; choose builtin or torch", name));
}

std::vector<TargetSpec> chooseTargets(const Options& options, bool defaultsToBoth) {
  checkTargetName(options.target);
  if (!options.torch.empty() && !options.python.empty()) throw InputError("give either --torch or --python, not both");
  const compiler::FaultSet checked(options.faults);

  const std::string_view torchOption = torchOnlyOption(options);
  const bool isUnnamed = options.target.empty();
  const bool usesTorch = isUnnamed ? defaultsToBoth || !torchOption.empty() : options.target == kTorchTarget;
  const bool usesBuiltin =
      !usesTorch || (isUnnamed && defaultsToBoth && options.focus.empty() && options.baseline.empty());
  if (!usesTorch && torchOption == "--backend") {
    throw InputError(fmt::format("builtin has no backend '{}'; it has interpreter and jit", options.backend));
  }
  if (!usesTorch && !torchOption.empty())
    throw InputError(fmt::format("{} is for the torch target, not builtin", torchOption));
  if (!usesBuiltin && !builtinOnlyOption(options).empty())
    throw InputError(builtinOnlyOption(options) + " is for the builtin target, not torch");

  catchInterruptSignals();
  std::vector<TargetSpec> targets;
  if (usesBuiltin) targets.push_back(builtinSpec(options));
  if (usesTorch) targets.push_back(torchSpec(options));
  return targets;
}

std::optional<TargetSpec> chooseBaseline(const Options& options) {
  if (options.baseline.empty()) return std::nullopt;
  const bool isRelease = options.baseline.find_first_not_of("0123456789.") == std::string::npos;
  Options other = options;
  other.torch = isRelease ? options.baseline : "";
  other.python = isRelease ? "" : options.baseline;
  try {
    return torchSpec(other);
  } catch (const InputError& error) {
    throw InputError(fmt::format("--baseline: {}", error.what()));
  }
}

Aim chooseAim(const Options& options) {
  return makeAim(options.operators, options.excludedOperators, options.dtypes, options.config);
}

TargetSpec chooseScriptTarget(const Options& options) {
  if (options.target == kBuiltinTarget) throw InputError("a script runs on the torch target, not builtin");
  const bool isSandboxed = choosesSandbox(options);
  Options onTorch = options;
  if (options.target.empty()) onTorch.target = kTorchTarget;
  // A script chooses its own device.
  onTorch.device.clear();
  onTorch.timeoutSeconds = options.timeoutSeconds.value_or(kScriptTimeoutSeconds);
  TargetSpec spec = chooseTargets(onTorch, false).front();
  spec.isSandboxed = isSandboxed;
  if (fs::is_regular_file(options.operand)) allowFoldersOf({"", fs::absolute(options.operand)}, spec);
  return spec;
}

TargetSpec chooseTargetOf(const Bug& bug, const Options& options) {
  Options merged = options;
  const TargetSpec& own = bug.target;
  if (options.target.empty()) merged.target = torchOnlyOption(options).empty() ? own.name : kTorchTarget;
  if (merged.target == own.name) {
    if (options.faults.empty()) merged.faults = own.faults;
    if (options.without.empty()) merged.without = own.without;
    if (options.torch.empty() && options.python.empty())
      (own.release.empty() ? merged.python = own.python : merged.torch = own.release);
    if (options.backend.empty()) merged.backend = own.isTorch() ? own.settings.backend : own.builtinBackend;
    if (options.device.empty()) merged.device = own.settings.device;
    if (options.imports.empty()) merged.imports = own.settings.imports;
    merged.timeoutSeconds = options.timeoutSeconds.value_or(own.timeoutSeconds);
  }
  if (bug.script && merged.target != kTorchTarget) throw InputError("a script runs on the torch target, not builtin");
  TargetSpec spec = chooseTargets(merged, false).front();
  spec.isSandboxed = own.isSandboxed && spec.isTorch() && choosesSandbox(options);
  if (bug.script) allowFoldersOf(*bug.script, spec);
  return spec;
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
  for (const std::string& module : options.imports) add("import", module);
  for (const std::string& fault : options.faults) add("fault", fault);
  for (const std::string& pass : options.without) add("without", pass);
  add("ops", fmt::to_string(fmt::join(options.operators, ",")));
  add("exclude-ops", fmt::to_string(fmt::join(options.excludedOperators, ",")));
  add("dtypes", fmt::to_string(fmt::join(options.dtypes, ",")));
  for (const std::string& setting : options.config) add("config", setting);
  for (const std::string& path : options.focus) add("focus", path);
  add("baseline", options.baseline);
  return text;
}

Graph loadGraph(const std::string& path, SupervisedTarget& target) {
  const std::string text = readUserFile(path, kMaxGraphMegabytes);
  try {
    Graph graph = parseGraph(text);
    checkInputsFit(path, graph);
    target.check(text);
    return graph;
  } catch (const GraphError& error) {
    throw InputError(fmt::format("{}:{}", path, error.what()));
  }
}

uint64_t chooseSeed(const Options& options) { return options.seed.value_or(std::random_device()()); }

}  // namespace tensift
