// The targets that start from torch.export: `export` itself, AOTInductor, and ONNX with its runtime.

#include <algorithm>

#include "graph/ir/edit.h"
#include "graph/ir/settings.h"
#include "graph/ops/catalogue.h"
#include "support/random.h"
#include "targets/deploy/recipe.h"
#include "targets/target_kind.h"

namespace tensift {
namespace {

// An exported program runs without autograd, and in no context.
void keepToInference(Graph& graph) {
  graph.cotangents.clear();
  graph.backward = false;
  for (const Setting& setting : allSettings()) {
    if (setting.isContext()) setting.copy({}, graph);
  }
  forEachInput(graph, [](Input& input) { input.requiresGrad = false; });
}

std::string refusalOf(const Graph& graph) {
  if (std::ranges::any_of(graph.nodes, [](const Node& node) { return (traitsOf(node) & kRandom) != 0; }))
    return "a deployed program draws other random numbers";
  const bool overlaps = std::ranges::any_of(graph.inputs, [](const Input& input) { return !input.shares.empty(); });
  return overlaps && graph.mutates() ? "export takes it that inputs do not overlap" : "";
}

bool hasComplexNumbers(Graph graph) {
  const auto isComplex = [](DType dtype) { return info(dtype).category == Category::Complex; };
  bool found = std::ranges::any_of(graph.inputs, [&](const Input& input) { return isComplex(input.type.dtype); });
  for (Node& node : graph.nodes) {
    found |= node.op.starts_with("fft_") || node.op == "polar" || node.op.ends_with("complex");
    for (NamedArg& named : node.args)
      forEachLeaf(named.arg, [&](const Arg& leaf) { found |= leaf.is<DType>() && isComplex(*leaf.as<DType>()); });
  }
  return found;
}

void aim(Graph& graph, Random& random) {
  keepToInference(graph);
  std::erase_if(graph.options, [](const NamedArg& option) { return option.keyword != "dynamic"; });
  if (graph.options.empty() && !graph.furtherCalls.empty() && random.chance(0.2))
    graph.options.push_back({"dynamic", {true}});
  for (const auto& [name, chance] : {std::pair{"strict", 0.25}, {"save", 0.2}}) {
    if (random.chance(chance)) graph.options.push_back({name, {true}});
  }
}

Ladder ladder(const LadderSubject& subject) {
  static const std::map<std::string_view, std::string> kWorkarounds{
      {"onnx_optimizer", "torch.onnx.export(..., optimize=False)"},
      {"runtime_basic", "graph_optimization_level = ORT_DISABLE_ALL"},
      {"runtime_extended", "graph_optimization_level = ORT_ENABLE_BASIC"},
      {"runtime_layout", "graph_optimization_level = ORT_ENABLE_EXTENDED"}};
  Ladder ladder{.lastStage = subject.target.name};
  ladder.sources[""] = {{"torch/onnx/", "torch/export/", "torch/_export/"}, {"torch/_", "torch/fx/"}};
  // A script takes its own way.
  if (subject.program.script() != nullptr) return ladder;
  for (const DeploymentStage& stage : stagesOf(subject.target.name)) {
    ladder.lastStage = stage.name;
    ladder.stages.push_back({.name = ladder.lastStage,
                             .ending = {Intervention::Kind::StopAfter, ladder.lastStage},
                             .workaround = kWorkarounds.contains(stage.name) ? kWorkarounds.at(stage.name) : ""});
  }
  return ladder;
}

Capabilities capabilities(const TargetSpec& spec) {
  return {.runsInPython = true,
          .runsBatches = true,
          .lacksGradients = true,
          .unpromised = {.errors = true,
                         .strides = true,
                         .aliasing = true,
                         .writes = spec.name == "onnx",
                         .writesToModule = spec.name != "export",
                         .pythonEffects = true,
                         .smallNumbers = spec.name == "onnx"},
          .isDeployed = true};
}

TargetKind deployedKind(std::string_view name, std::string_view title) {
  TargetKind kind = torchKind();
  kind.name = name;
  kind.title = title;
  kind.options = {"torch", "python", "patch", "import", "focus", "baseline", "from"};
  kind.backends = {};
  kind.isDefault = false;
  kind.capabilities = capabilities;
  kind.ladder = ladder;
  kind.aim = aim;
  kind.fit = [](Graph& graph) {
    keepToInference(graph);
    return refusalOf(graph);
  };
  kind.generatorWeights = [](const TargetSpec&) {
    return GeneratorWeights{{"small", 15}, {"sweep", 35}, {"kernels", 20},
                            {"chains", 5}, {"alias", 12}, {"patterns", 0}};
  };
  kind.compileInPython = [](const Graph&, const CompileSettings&) -> std::string { return "deploy(program)"; };
  kind.definitions = deploymentRecipe;
  return kind;
}

}  // namespace

TargetKind exportKind() {
  TargetKind kind = deployedKind("export", "torch.export");
  kind.aim = [](Graph& graph, Random& random) {
    aim(graph, random);
    if (random.chance(0.6)) graph.options.push_back({"decompose", {true}});
  };
  return kind;
}

TargetKind aotiKind() {
  TargetKind kind = deployedKind("aoti", "AOTInductor");
  kind.sharesStagesWith = "export";
  kind.timeoutSeconds = 300;
  // Building a package takes ten seconds, however little is in it.
  kind.operatorsInPack = 60;
  kind.screeningStage = "aot_codegen";
  // Every difference in settings costs a package, and `export` tries the ways to export.
  kind.aim = [](Graph& graph, Random& random) {
    keepToInference(graph);
    graph.options.clear();
    if (random.chance(0.9)) {
      graph.furtherCalls.clear();
      forEachInput(graph, [](Input& input) { input.dynamicDims.clear(); });
    } else if (!graph.furtherCalls.empty()) {
      graph.options.push_back({"dynamic", {true}});
    }
  };
  return kind;
}

TargetKind onnxKind() {
  TargetKind kind = deployedKind("onnx", "torch.onnx and ONNX Runtime");
  kind.sharesStagesWith = "export";
  kind.needsPackages = true;
  kind.fit = [](Graph& graph) {
    keepToInference(graph);
    if (std::ranges::any_of(graph.nodes, &Node::isCustom)) return std::string("a custom operator has no translation");
    return hasComplexNumbers(graph) ? "ONNX has no complex numbers" : refusalOf(graph);
  };
  return kind;
}

}  // namespace tensift
