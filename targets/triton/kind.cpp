// Inductor as it compiles for a GPU. Without --device, python/tensift/gpu/ stands in for that.

#include "targets/target_kind.h"
#include "targets/torch/ladder.h"
#include "targets/triton/options.h"

namespace tensift {
namespace {

Capabilities capabilities(const TargetSpec& spec) {
  const bool isSimulated = spec.settings.device == CompileSettings().device;
  return {.runsInPython = true,
          .runsBatches = true,
          .takesInductorOptions = true,
          .stopsEarly = true,
          .hasKnownBugs = true,
          .simulatesGpu = isSimulated,
          // Eager runs on the CPU, which rejects other calls than a GPU and has other layouts.
          .unpromised = {.errors = isSimulated, .strides = isSimulated}};
}

// Triton's compiler takes longer than all the rest, and only its own crashes need it.
Ladder ladder(const LadderSubject& subject) {
  Ladder ladder = torchLadder(subject);
  ladder.stages.push_back({"", {Intervention::Kind::StopAfter, std::string(kInterpreterStage)}});
  return ladder;
}

}  // namespace

TargetKind tritonKind() {
  TargetKind kind = torchKind();
  kind.name = "triton";
  kind.title = "torch.compile on CUDA";
  kind.sharesStagesWith = "torch";
  std::erase(kind.options, "backend-options");
  kind.backends = {};
  kind.needsPackages = true;
  kind.capabilities = capabilities;
  kind.ladder = ladder;
  kind.aim = aimAtTriton;
  // What stops before code generation is the same on `torch`.
  kind.generatorWeights = [](const TargetSpec&) {
    return GeneratorWeights{{"small", 20},   {"kernels", 40}, {"reductions", 25}, {"sweep", 20},
                            {"alias", 4},    {"wirings", 5},  {"chains", 4},      {"patterns", 2},
                            {"training", 6}, {"state", 0},    {"transforms", 5}};
  };
  return kind;
}

}  // namespace tensift
