#include "targets/deploy/recipe.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>

#include "emit/python.h"
#include "emit/python_text.h"

namespace tensift {
namespace {

constexpr std::string_view kAsModule = "return exported.module()";

constexpr DeploymentStage kExport{"export", "", "", kAsModule};
constexpr DeploymentStage kSaving{"saving", "save",
                                  "torch.export.save(exported, file := io.BytesIO())\n"
                                  "exported = torch.export.load(io.BytesIO(file.getvalue()))",
                                  kAsModule};
constexpr std::string_view kDecompose = "exported = exported.run_decompositions()";

constexpr std::array kExportStages{kExport, DeploymentStage{"decomposition", "decompose", kDecompose, kAsModule},
                                   kSaving};

constexpr auto kAotiStages = std::to_array<DeploymentStage>({
    kExport,
    kSaving,
    {"decomposition", "", "", "return exported.run_decompositions().module()"},
    {"aot_codegen", "", "",
     "torch._inductor.aoti_compile_and_package(exported, inductor_configs={\"aot_inductor.package_cpp_only\": True})\n"
     "return exported.module()"},
    {"aot_inductor", "", "",
     "package = torch._inductor.aoti_compile_and_package(exported{options})\n"
     "return torch._inductor.aoti_load_package(package)"},
});

constexpr auto kOnnxStages = std::to_array<DeploymentStage>({
    kExport,
    kSaving,
    {"decomposition", "", "", "return exported.run_decompositions().module()"},
    {"translation", "", "",
     "return in_runtime(torch.onnx.export(exported, optimize=False, verbose=False), \"DISABLE_ALL\")"},
    {"onnx_optimizer", "", "", "return in_runtime(torch.onnx.export(exported, verbose=False), \"DISABLE_ALL\")"},
    {"runtime_basic", "", "", "return in_runtime(torch.onnx.export(exported, verbose=False), \"ENABLE_BASIC\")"},
    {"runtime_extended", "", "", "return in_runtime(torch.onnx.export(exported, verbose=False), \"ENABLE_EXTENDED\")"},
    {"runtime_layout", "", "", "return in_runtime(torch.onnx.export(exported, verbose=False), \"ENABLE_ALL\")"},
});

constexpr std::string_view kInRuntime = R"(def in_runtime(onnx_program, level):
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = getattr(onnxruntime.GraphOptimizationLevel, f"ORT_{level}")
    options.intra_op_num_threads = 1
    onnx_program.initialize_inference_session(lambda model: onnxruntime.InferenceSession(model, options))

    def run(*inputs):
        outputs = onnx_program(*(x.contiguous() for x in inputs if torch.is_tensor(x)))
        return tuple(outputs) if len(outputs) > 1 else outputs[0]

    return run


)";

constexpr std::string_view kBuild = R"(def build(program, inputs):
    class Model(torch.nn.Module):
        def forward(self, *inputs):
            return program(*inputs)

{}
)";

constexpr std::string_view kAnyShapes =
    "shapes = [[torch.export.Dim.AUTO] * x.dim() if torch.is_tensor(x) else None for x in inputs]\n";

// Export takes a dynamic size to be 2 or more, and does not check that. So 0 and 1 get exports of their own.
constexpr std::string_view kDynamicKind = "[min(size, 2) for size in x.shape], x.is_contiguous() or x.stride()";

constexpr std::string_view kDeployOnce = R"(

def deploy(program):
    return lambda *inputs: build(program, inputs)[1](*inputs)
)";

constexpr std::string_view kDeployForCalls = R"(

def deploy(program):
    built = {{}}

    def call(*inputs):
        kind = str([({0}, x.dtype) if torch.is_tensor(x) else x for x in inputs])
        if kind in built:
            # It raises at sizes that the export has ruled out, which not every runtime checks.
            built[kind][0].module()(*copy.deepcopy(inputs))
        else:
            built[kind] = build(program, inputs)
        return built[kind][1](*inputs)

    return call
)";

bool isSet(const Graph& graph, std::string_view name) {
  const auto option = std::ranges::find(graph.options, name, &NamedArg::keyword);
  return option != graph.options.end() && option->arg.is<bool>() && *option->arg.as<bool>();
}

std::string inductorOptionsOf(const Graph& graph) {
  std::vector<std::string> options;
  for (const NamedArg& option : graph.options) {
    const std::string& name = option.keyword;
    if (isInductorOption(name) && name != "mode" && name != "strict" && name != "save" && name != "decompose")
      options.push_back(fmt::format("{}: {}", pythonString(name), PythonText(graph).value(option.arg)));
  }
  return options.empty() ? "" : fmt::format(", inductor_configs={{{}}}", fmt::join(options, ", "));
}

}  // namespace

std::span<const DeploymentStage> stagesOf(std::string_view target) {
  if (target == "export") return kExportStages;
  return target == "aoti" ? std::span<const DeploymentStage>(kAotiStages) : kOnnxStages;
}

bool mayExportToOnnx(std::string_view script) {
  return script.find("onnx.export") != std::string_view::npos || script.find("torch.onnx") != std::string_view::npos;
}

std::string deploymentRecipe(std::string_view target, const Graph& graph, std::string_view stopAfter) {
  const bool isDynamic = isSet(graph, "dynamic");
  std::string body =
      fmt::format("{}exported = torch.export.export(Model(), inputs, strict={}{})\n", isDynamic ? kAnyShapes : "",
                  isSet(graph, "strict") ? "True" : "False", isDynamic ? ", dynamic_shapes=(tuple(shapes),)" : "");
  std::string ending;
  for (const DeploymentStage& stage : stagesOf(target)) {
    if (!stage.step.empty() && isSet(graph, stage.option)) body += fmt::format("{}\n", stage.step);
    ending = stage.ending;
    if (stage.name == stopAfter) break;
  }
  boost::replace_first(ending, "{options}", inductorOptionsOf(graph));
  body += boost::replace_last_copy(ending, "return ", "return exported, ");
  const auto uses = [&](std::string_view name) { return body.find(name) != std::string::npos; };
  const std::string calls = fmt::format(kDeployForCalls, isDynamic ? kDynamicKind : "x.shape, x.stride()");
  const std::string imports =
      std::string(graph.furtherCalls.empty() ? "" : "import copy\n") + (uses("io.") ? "import io\n" : "");
  return fmt::format("{}{}{}{}", imports.empty() ? "" : imports + "\n\n", uses("in_runtime") ? kInRuntime : "",
                     fmt::format(kBuild, "    " + boost::replace_all_copy(body, "\n", "\n    ")),
                     graph.furtherCalls.empty() ? kDeployOnce : calls);
}

}  // namespace tensift
