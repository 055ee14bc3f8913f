#include "cli/choose.h"

#include <fmt/ranges.h>

#include <random>

#include <boost/algorithm/string.hpp>
#include "compiler/context.h"
#include "graph/ir/input_rules.h"
#include "graph/text/text.h"
#include "support/interrupt.h"
#include "support/text.h"
#include "support/user_file.h"
#include "targets/deploy/recipe.h"
#include "targets/packages.h"
#include "targets/sandbox_policy.h"
#include "targets/target_kind.h"

namespace tensift {
namespace {

constexpr double kScriptTimeoutSeconds = 300;
constexpr size_t kMaxGraphMegabytes = 64;
constexpr int64_t kMaxElementsOfAllInputs = 8 * kMaxInputElements;

// Those that not every target follows.
std::vector<std::string_view> particularOptions(const Options& options) {
  const auto given = std::to_array<std::pair<std::string_view, bool>>({
      {"torch", !options.torch.empty()},
      {"python", !options.python.empty()},
      {"patch", !options.patch.empty()},
      {"backend", !options.backend.empty()},
      {"backend-options", !options.backendOptions.empty()},
      {"device", !options.device.empty() && options.device != "cpu"},
      {"import", !options.imports.empty()},
      {"focus", !options.focus.empty()},
      {"baseline", !options.baseline.empty()},
      {"from", !options.from.empty()},
      {"fault", !options.faults.empty()},
      {"without", !options.without.empty()},
  });
  std::vector<std::string_view> names;
  for (const auto& [name, isGiven] : given) {
    if (isGiven) names.push_back(name);
  }
  return names;
}

bool follows(const TargetKind& kind, std::string_view option, const Options& options) {
  if (option != "backend") return std::ranges::count(kind.options, option) > 0;
  const auto listsIt = [&](const TargetKind& one) { return std::ranges::count(one.backends, options.backend) > 0; };
  return listsIt(kind) || (std::ranges::count(kind.backends, "*") > 0 && std::ranges::none_of(targetKinds(), listsIt));
}

const TargetKind& firstToFollow(std::string_view option, const Options& options) {
  return *std::ranges::find_if(targetKinds(), [&](const TargetKind& kind) { return follows(kind, option, options); });
}

std::vector<const TargetKind*> kindsChosen(const Options& options, bool takesSeveral) {
  std::vector<const TargetKind*> kinds;
  std::ranges::transform(targetsNamed(options), std::back_inserter(kinds), findTargetKind);
  if (kinds.size() > 1 && !takesSeveral) throw InputError("--target: only fuzz takes several");
  if (!kinds.empty()) return kinds;
  const std::vector<std::string_view> given = particularOptions(options);
  if (!takesSeveral) return {given.empty() ? targetKinds().data() : &firstToFollow(given.front(), options)};
  for (const TargetKind& kind : targetKinds()) {
    // With these the user has asked a question that the others cannot answer.
    const auto rulesOut = [&](std::string_view option) {
      return (option == "focus" || option == "baseline" || option == "from" || option == "patch" ||
              option.starts_with("backend")) &&
             !follows(kind, option, options);
    };
    const auto choosesMore = [](std::string_view option) { return option != "torch" && option != "python"; };
    if (kind.needsPackages && std::ranges::any_of(given, choosesMore)) continue;
    if (kind.isDefault && std::ranges::none_of(given, rulesOut)) kinds.push_back(&kind);
  }
  return kinds;
}

void checkIsFollowed(std::string_view option, const std::vector<const TargetKind*>& kinds, const Options& options) {
  if (std::ranges::any_of(kinds, [&](const TargetKind* kind) { return follows(*kind, option, options); })) return;
  const TargetKind& chosen = *kinds.front();
  const TargetKind& other = firstToFollow(option, options);
  if (option == "backend" && !chosen.backends.empty() && std::ranges::count(other.backends, "*") > 0) {
    throw InputError(fmt::format("{} has no backend '{}'; it has {}", chosen.name, options.backend,
                                 fmt::join(chosen.backends, " and ")));
  }
  throw InputError(fmt::format("--{}{} is for the {} target, not {}", option,
                               option == "backend" ? " " + options.backend : "", other.name, chosen.name));
}

TargetSpec specOf(const TargetKind& kind, const Options& options) {
  TargetSpec spec{.name = std::string(kind.name),
                  .timeoutSeconds = options.timeoutSeconds.value_or(kind.timeoutSeconds),
                  .readablePaths = options.readablePaths,
                  .passedVariables = options.passedVariables};
  kind.configure(
      {options.torch, options.python, follows(kind, "backend", options) ? options.backend : "", options.device,
       options.imports, options.faults, options.without, options.patch, options.backendOptions},
      spec);
  return spec;
}

void checkRunsScripts(const std::string& target) {
  if (!TargetSpec{target}.can().runsInPython)
    throw InputError(fmt::format("a script runs on the {} target, not {}", pythonTarget(), target));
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

std::vector<std::string> targetsNamed(const Options& options) {
  std::vector<std::string> words;
  std::vector<std::string> names;
  if (!options.target.empty()) boost::split(words, options.target, boost::is_any_of(", "), boost::token_compress_on);
  for (const std::string& name : words) {
    if (findTargetKind(name) == nullptr)
      throw InputError(fmt::format("there is no target '{}'; choose {}", name, fmt::join(targetNames(), " or ")));
    if (std::ranges::count(names, name) == 0) names.push_back(name);
  }
  return names;
}

std::string pythonTarget() { return std::string(firstToFollow("python", {}).name); }

std::vector<TargetSpec> chooseTargets(const Options& options, bool takesSeveral) {
  const std::vector<const TargetKind*> kinds = kindsChosen(options, takesSeveral);
  for (const std::string_view option : particularOptions(options)) checkIsFollowed(option, kinds, options);
  catchInterruptSignals();
  std::vector<TargetSpec> targets;
  targets.reserve(kinds.size());
  for (const TargetKind* kind : kinds) {
    TargetSpec spec = specOf(*kind, options);
    if (!options.target.empty() || !takesSeveral || hasPackages(spec)) {
      targets.push_back(std::move(spec));
    } else {
      fmt::print(stderr, "Leaving out {0}, which needs a download. After one run with --target {0} it gets a share.\n",
                 kind->name);
    }
  }
  return targets;
}

Options withBaselineAsBuild(Options options) {
  const bool isRelease = options.baseline.find_first_not_of("0123456789.") == std::string::npos;
  options.torch = isRelease ? options.baseline : "";
  options.python = isRelease ? "" : options.baseline;
  options.patch.clear();
  return options;
}

std::optional<TargetSpec> chooseBaseline(const Options& options) {
  if (options.baseline.empty()) return std::nullopt;
  try {
    return specOf(firstToFollow("baseline", options), withBaselineAsBuild(options));
  } catch (const InputError& error) {
    throw InputError(fmt::format("--baseline: {}", error.what()));
  }
}

GeneratorFilter chooseFilter(const Options& options) {
  return makeFilter(options.operators, options.excludedOperators, options.dtypes, options.config);
}

TargetSpec chooseScriptTarget(const Options& options) {
  std::ranges::for_each(targetsNamed(options), checkRunsScripts);
  const bool isSandboxed = choosesSandbox(options);
  Options onTorch = options;
  // The packages of that target have to be there before the script runs.
  const bool usesOnnx = fs::is_regular_file(options.operand) && options.backend.empty() &&
                        mayExportToOnnx(readUserFile(options.operand, kMaxGraphMegabytes));
  if (options.target.empty()) onTorch.target = usesOnnx ? onnxKind().name : pythonTarget();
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
  const std::vector<std::string_view> given = particularOptions(options);
  const auto foreign = std::ranges::find_if(given, [&](auto option) { return !follows(own.kind(), option, options); });
  // A bug of one compiler may be tried on PyTorch's, but the reverse is more likely a mistake.
  const bool moves = foreign != given.end() && firstToFollow(*foreign, options).name == pythonTarget();
  if (options.target.empty()) merged.target = moves ? pythonTarget() : own.name;
  if (merged.target == own.name) {
    if (options.faults.empty()) merged.faults = own.faults;
    if (options.without.empty()) merged.without = own.without;
    if (options.torch.empty() && options.python.empty())
      (own.release.empty() ? merged.python = own.python : merged.torch = own.release);
    if (options.backend.empty() && !own.kind().backends.empty()) merged.backend = own.backend();
    if (options.device.empty()) merged.device = own.settings.device;
    if (options.imports.empty()) merged.imports = own.settings.imports;
    merged.timeoutSeconds = options.timeoutSeconds.value_or(own.timeoutSeconds);
  }
  if (bug.program.script() != nullptr) checkRunsScripts(merged.target);
  TargetSpec spec = chooseTargets(merged, false).front();
  if (options.backendOptions.empty() && spec.compiler() == own.compiler()) spec.settings.options = own.settings.options;
  if (spec.settings.folder.empty() && spec.compiler() == own.compiler()) spec.settings.folder = own.settings.folder;
  spec.isSandboxed = own.isSandboxed && spec.can().runsInPython && choosesSandbox(options);
  if (bug.program.script() != nullptr) allowFoldersOf(*bug.program.script(), spec);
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
  add("patch", options.patch);
  add("backend", options.backend);
  add("backend-options", options.backendOptions);
  add("device", options.device);
  for (const std::string& module : options.imports) add("import", module);
  for (const std::string& fault : options.faults) add("fault", fault);
  for (const std::string& pass : options.without) add("without", pass);
  add("generators", fmt::to_string(fmt::join(options.generators, ",")));
  add("ops", fmt::to_string(fmt::join(options.operators, ",")));
  add("exclude-ops", fmt::to_string(fmt::join(options.excludedOperators, ",")));
  add("dtypes", fmt::to_string(fmt::join(options.dtypes, ",")));
  for (const std::string& setting : options.config) add("config", setting);
  for (const std::string& path : options.focus) add("focus", path);
  add("baseline", options.baseline);
  add("from", options.from);
  return text;
}

bool isBugId(const std::string& operand) {
  return operand.find_first_not_of("0123456789abcdef") == std::string::npos && !fs::exists(operand);
}

bool isGraphFile(const std::string& path) {
  return path.ends_with(".graph") || (fs::is_regular_file(path) && readFile(path).starts_with("tensift-graph"));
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
