#include "support/error.h"
#include "targets/target_kind.h"
#include "targets/torch/ladder.h"
#include "targets/torch/release.h"

namespace tensift {
namespace {

void configure(const TargetOptions& options, TargetSpec& spec) {
  if (!options.torch.empty() && !options.python.empty()) throw InputError("give either --torch or --python, not both");
  if (options.python.empty()) spec.release = options.torch.empty() ? bundledRelease() : fullRelease(options.torch);
  spec.python = options.python.empty() ? pythonForRelease(spec.release) : findPython(options.python);
  if (!options.backend.empty()) spec.settings.backend = options.backend;
  if (!options.device.empty()) spec.settings.device = options.device;
  spec.settings.imports = options.imports;
}

Capabilities capabilities(const TargetSpec& spec) {
  const bool isInductor = spec.settings.backend == CompileSettings().backend;
  return {.runsInPython = true,
          .runsBatches = true,
          .buildsKernels = isInductor,
          .takesInductorOptions = isInductor,
          .stopsEarly = isInductor,
          .namesCulprits = isInductor,
          .hasKnownBugs = isInductor};
}

}  // namespace

TargetKind torchKind() {
  return {.name = "torch",
          .title = "torch.compile",
          .options = {"torch", "python", "device", "import", "focus", "baseline"},
          .backends = {"inductor", "aot_eager", "eager", "*"},
          .isDefault = true,
          .timeoutSeconds = 120,
          .versionKey = "torch",
          .coverageUnit = "lines",
          .configure = configure,
          .capabilities = capabilities,
          .bisect = climbLadder,
          .cheapestOverrides = lowestFailingRung,
          .compileInPython = compileExpression};
}

}  // namespace tensift
