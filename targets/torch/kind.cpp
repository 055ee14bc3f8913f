#include <boost/algorithm/string/split.hpp>

#include "support/error.h"
#include "support/json.h"
#include "targets/target_kind.h"
#include "targets/torch/ladder.h"
#include "targets/torch/release.h"

namespace tensift {
namespace {

// Empty for one that is installed.
std::string folderOf(const std::string& module) {
  const std::string package = module.substr(0, module.find('.'));
  const char* path = std::getenv("PYTHONPATH");
  std::vector<std::string> folders;
  boost::split(folders, std::string(path == nullptr ? "" : path) + ":.", [](char c) { return c == ':'; });
  std::error_code ignored;
  for (const fs::path folder : folders) {
    if (fs::exists(folder / (package + ".py"), ignored) || fs::exists(folder / package / "__init__.py", ignored))
      return fs::weakly_canonical(fs::absolute(folder / "."));
  }
  return "";
}

// A vendor's backend gets its graphs from Dynamo and AOTAutograd, and is after bugs of its own.
GeneratorWeights generatorWeights(const TargetSpec& spec) {
  const std::string& backend = spec.settings.backend;
  // Its own tests leave Inductor few wrong chains of everyday operators. A plug-in's passes may have any.
  if (backend == CompileSettings().backend && spec.settings.imports.empty())
    return {{"small", 100},   {"sweep", 50},  {"transforms", 30}, {"state", 16},  {"training", 16}, {"wirings", 14},
            {"patterns", 10}, {"fusion", 10}, {"variants", 8},    {"kernels", 4}, {"mutants", 3},   {"calls", 3},
            {"random", 2},    {"alias", 0},   {"reductions", 0},  {"chains", 0},  {"deeper", 0},    {"regrown", 0}};
  if (backend == CompileSettings().backend || backend == "eager" || backend.starts_with("aot_")) return {};
  return {{"chains", 90}, {"small", 10},   {"fusion", 18}, {"sweep", 12},     {"alias", 2},
          {"wirings", 2}, {"training", 2}, {"state", 0},   {"transforms", 1}, {"mutants", 2}};
}

std::string optionsOfBackend(const TargetOptions& options) {
  if (options.backend.empty() || options.backend == CompileSettings().backend)
    throw InputError("--backend-options needs a --backend other than inductor, which takes --config");
  const Json parsed = Json::parse(options.backendOptions, nullptr, false);
  if (!parsed.is_object()) throw InputError(R"(--backend-options: it is no JSON object, such as {"device": "CPU"})");
  return parsed.dump();
}

void configure(const TargetOptions& options, TargetSpec& spec) {
  if (!options.torch.empty() && !options.python.empty()) throw InputError("give either --torch or --python, not both");
  // The wheel's launcher names the interpreter that it is installed for, if that has a PyTorch.
  const char* usersOwn = options.torch.empty() ? std::getenv("TENSIFT_DEFAULT_PYTHON") : nullptr;
  const std::string python = options.python.empty() && usersOwn != nullptr ? usersOwn : options.python;
  if (python.empty()) spec.release = options.torch.empty() ? bundledRelease() : fullRelease(options.torch);
  spec.python = python.empty() ? pythonForRelease(spec.release) : findPython(python);
  if (!options.patch.empty())
    std::tie(spec.python, spec.release) = std::pair(patchedPython(spec.python, options.patch), "");
  if (!options.backendOptions.empty()) spec.settings.options = optionsOfBackend(options);
  if (!options.backend.empty()) spec.settings.backend = options.backend;
  if (!options.device.empty()) spec.settings.device = options.device;
  spec.settings.imports = options.imports;
  std::vector<std::string> modules = options.imports;
  if (const size_t colon = options.backend.find(':'); colon != std::string::npos)
    modules.insert(modules.begin(), options.backend.substr(0, colon));
  if (!modules.empty()) spec.settings.folder = folderOf(modules.front());
}

Capabilities capabilities(const TargetSpec& spec) {
  const bool isInductor = spec.settings.backend == CompileSettings().backend;
  return {.runsInPython = true,
          .runsBatches = true,
          .buildsKernels = isInductor,
          .takesInductorOptions = isInductor,
          .stopsEarly = isInductor,
          .hasKnownBugs = isInductor};
}

}  // namespace

TargetKind torchKind() {
  return {.name = "torch",
          .title = "torch.compile",
          .options = {"torch", "python", "patch", "device", "import", "backend-options", "focus", "baseline", "from"},
          .backends = {"inductor", "aot_eager", "eager", "*"},
          .isDefault = true,
          .timeoutSeconds = 120,
          .versionKey = "torch",
          .coverageUnit = "lines",
          .generatorWeights = generatorWeights,
          .operatorsInPack = 20,
          .configure = configure,
          .capabilities = capabilities,
          .ladder = torchLadder,
          .compileInPython = compileExpression};
}

}  // namespace tensift
