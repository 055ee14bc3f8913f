#include "emit/python.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <regex>

#include "emit/python_text.h"
#include "graph/ir/settings.h"

namespace tensift {
namespace {

constexpr std::string_view kWeightedSum = R"(def weighted_sum(output, weights):
    weights = weights[torch.arange(output.numel()) % len(weights)]
    return (output.to_dense() * weights.view(output.shape)).sum().real
)";

// The second negation restores the inputs, to be compared.
constexpr std::string_view kBackwardAfterWrite = R"(    loss = {}
    # Autograd has to refuse a backward pass that needs the old values, and any other must not change.
    overwritten = [] if function is program else [{}]
    for tensor in overwritten:
        tensor.detach().neg_()
    loss.backward()
    for tensor in overwritten:
        tensor.detach().neg_()
)";

// The choice for a pair depends on its names alone, so it is the same each time that the scheduler asks.
constexpr std::string_view kOtherChoices = R"(from torch._inductor.choices import InductorChoices
from torch._inductor.virtualized import V


@contextlib.contextmanager
def other_choices(seed):
    def draw(a, b):
        return random.Random(f"{seed} {a.get_name()} {b.get_name()}").random()

    class Choices(InductorChoices):
        def can_fuse(self, scheduler, a, b, *rest):
            return draw(a, b) > 0.2 and super().can_fuse(scheduler, a, b, *rest)

        def score_fusion(self, scheduler, a, b, *rest):
            return draw(a, b)

    with V.set_choices_handler(Choices()):
        yield
)";

// Its first half is the argument itself, so that a write reaches it.
constexpr std::string_view kCallInSubclass = R"(def in_subclass(function, inputs):
    wrapped = tree_map_only(torch.Tensor, lambda x: TwoTensor(x, copy.deepcopy(x)), inputs)
    return tree_map_only(TwoTensor, lambda x: x.a, function(*wrapped))
)";

const Arg* optionOf(const Graph& graph, std::string_view name) {
  const auto option = std::ranges::find(graph.options, name, &NamedArg::keyword);
  return option == graph.options.end() ? nullptr : &option->arg;
}

bool isOn(const Graph& graph, std::string_view name) {
  const Arg* option = optionOf(graph, name);
  return option != nullptr && option->is<bool>() && *option->as<bool>();
}

// No gradient would pass the wrapper.
bool wrapsInSubclass(const Graph& graph) {
  return isOn(graph, kSubclassOption) && std::ranges::none_of(graph.inputs, &Input::requiresGrad);
}

// tensift's own, which torch.compile does not get.
constexpr std::array kOwnOptions{kInt64IndexingOption, kOtherChoicesOption, kSubclassOption};

class Emitter {
 public:
  Emitter(const Graph& graph, const CompileSettings& settings, const PythonStyle& style)
      : graph_(graph), settings_(settings), style_(style), python_(graph) {}

  PythonProgram emit() const {
    PythonProgram program;
    std::vector<std::string> blocks;
    blocks.reserve(graph_.functions.size());
    for (const Function& function : graph_.functions) blocks.push_back(definition(function));
    if (const std::string text = registrations(); !text.empty()) blocks.push_back(text);
    blocks.push_back(fmt::format("def program({}):\n{}    return {}\n", python_.inputVariables(),
                                 python_.statements(graph_.nodes), python_.variables(graph_.outputs)));
    for (size_t call = 0; call < graph_.callCount(); ++call) {
      blocks.push_back(emitInputFunction(graph_, call, settings_.device, style_, program.dataFiles));
    }
    using enum PythonStyle::Cotangents;
    if (graph_.backward && style_.cotangents != Ones) blocks.emplace_back(kWeightedSum);
    if (wrapsInSubclass(graph_)) blocks.emplace_back(kCallInSubclass);
    if (needsRunner(graph_) && !style_.isFlat) blocks.push_back(runner("run", style_.cotangents == Uneven));
    if (graph_.backward && style_.cotangents == Both) blocks.push_back(runner("run_uneven", true));
    if (!style_.isFlat && style_.compiles)
      blocks.push_back(fmt::format("compiled = {}\n", compileExpression(graph_, settings_)));
    const std::string body = fmt::to_string(fmt::join(blocks, "\n\n"));
    program.source = preamble(body, !program.dataFiles.empty()) + "\n\n" + body;
    return program;
  }

 private:
  std::string preamble(const std::string& body, bool readsFiles) const {
    static const std::regex kNonFinite(R"(\b(inf|nan)\b)");
    std::string text;
    if (std::regex_search(body, kNonFinite)) text += "from math import inf, nan\n";
    const size_t colon = settings_.backend.find(':');
    const bool hasPlugIns = colon != std::string::npos || !settings_.imports.empty();
    if (hasPlugIns) text.insert(0, "import sys\n");
    if (!settings_.options.empty()) text.insert(0, "import json\n");
    if (optionOf(graph_, kOtherChoicesOption) != nullptr) text.insert(0, "import contextlib\nimport random\n");
    if (wrapsInSubclass(graph_)) text.insert(0, "import copy\n");
    if (readsFiles || !settings_.folder.empty()) text += "from pathlib import Path\n";
    if (isOn(graph_, kInt64IndexingOption)) text += "from unittest import mock\n";
    text += text.empty() ? "import torch\n" : "\nimport torch\n";
    if (body.find("= F.") != std::string::npos) text += "import torch.nn.functional as F\n";
    if (wrapsInSubclass(graph_))
      text +=
          "from torch.testing._internal.two_tensor import TwoTensor\nfrom torch.utils._pytree import tree_map_only\n";
    if (isOn(graph_, kInt64IndexingOption)) {
      text += "from torch._inductor.codegen.simd import SIMDScheduling\n\n# As for tensors of 2**31 elements.\n";
      text += "int64_indexing = mock.patch.object(SIMDScheduling, \"can_use_32bit_indexing\", lambda *_: False)\n";
    }
    if (optionOf(graph_, kOtherChoicesOption) != nullptr) text += kOtherChoices;
    if (settings_.device != "cpu") {
      text += fmt::format("\ntorch.set_default_device({})\n", pythonString(settings_.device));
      // By default cuDNN computes float32 with ten bits, in some kernels and not in others.
      if (body.find("conv") != std::string::npos) text += "torch.backends.cudnn.allow_tf32 = False\n";
    }
    if (hasPlugIns) text += "\nsys.path.append(\".\")\n";
    if (!settings_.folder.empty())
      text += fmt::format("sys.path.append(str(Path({}).expanduser()))\n", pythonString(settings_.folder));
    for (const std::string& module : settings_.imports) text += fmt::format("import {}\n", module);
    if (colon != std::string::npos) {
      text += fmt::format("from {} import {} as backend\n", settings_.backend.substr(0, colon),
                          settings_.backend.substr(colon + 1));
    }
    return text;
  }

  // Neither a custom operator nor a branch may return an alias, and its strides have to be predictable.
  std::string definition(const Function& function) const {
    std::vector<std::string> results;
    results.reserve(function.outputs.size());
    for (const std::string& name : function.outputs) {
      results.push_back(python_.variable(name) + ".clone(memory_format=torch.contiguous_format)");
    }
    return fmt::format("def {}({}):\n{}    return {}\n", python_.functionName(function.name),
                       python_.variables(function.parameters), python_.statements(function.nodes),
                       function.mutates() ? "None" : fmt::to_string(fmt::join(results, ", ")));
  }

  std::string registration(const Function& function) const {
    std::vector<std::string> parameters;
    for (const std::string& name : function.parameters) {
      const bool isWritten = function.mutates() && parameters.size() < function.outputs.size();
      const std::string mark = isWritten ? fmt::format("(a{}!)", parameters.size()) : "";
      parameters.push_back(fmt::format("Tensor{} {}", mark, python_.variable(name)));
    }
    const std::vector<std::string_view> results(function.mutates() ? 0 : function.outputs.size(), "Tensor");
    const std::string name = python_.variable(function.name);
    const std::string body = python_.functionName(function.name);
    const auto implementation = [&](const std::string& overload, const std::string& real, const std::string& fake) {
      return fmt::format(
          "library.impl(\"{0}\", {1}, \"CompositeExplicitAutograd\")\n"
          "torch.library.register_fake(\"custom::{0}\", {2}, lib=library)\n",
          overload, real, fake);
    };
    std::string text = fmt::format("library.define(\"{}({}) -> ({})\")\n", name, fmt::join(parameters, ", "),
                                   fmt::join(results, ", ")) +
                       implementation(name, body, function.mutates() ? "lambda *args: None" : body);
    if (!function.hasOutVariant) return text;
    text += fmt::format(
        "library.define(\"{}.out({}, *, Tensor(a!) out) -> ()\", tags=getattr(torch.Tag, \"out_variant\", ()))\n", name,
        fmt::join(parameters, ", "));
    return text + implementation(name + ".out", fmt::format("lambda *args, out: (out.copy_({}(*args)), None)[1]", body),
                                 "lambda *args, out: None");
  }

  std::string registrations() const {
    std::string text;
    for (const Function& function : graph_.functions) {
      const std::string op = std::string(kCustomPrefix) + function.name;
      if (std::ranges::count(graph_.nodes, op, &Node::op) > 0) text += registration(function);
    }
    return text.empty() ? text : "library = torch.library.Library(\"custom\", \"FRAGMENT\")\n" + text;
  }

  std::string runner(std::string_view name, bool isUneven) const {
    std::vector<std::string> contexts;
    const std::string device = pythonString(settings_.device.substr(0, settings_.device.find(':')));
    for (const Setting& setting : allSettings()) {
      if (setting.isContext() && setting.isSet(graph_)) contexts.push_back(setting.inPython(graph_, device));
    }
    std::string text = fmt::format("def {}(function, inputs):\n", name);
    if (!contexts.empty()) text += fmt::format("    with {}:\n    ", fmt::join(contexts, ", "));
    text += fmt::format("    outputs = {}\n",
                        wrapsInSubclass(graph_) ? "in_subclass(function, inputs)" : "function(*inputs)");
    if (graph_.backward) text += backwardPass(isUneven);
    return text + "    return outputs\n";
  }

  std::string backwardPass(bool isUneven) const {
    std::string text;
    std::string loss = "sum(output.sum().real for output in outputs if output.requires_grad)";
    if (graph_.outputs.size() == 1) {
      loss = lossOf(graph_, 0, "outputs", isUneven);
    } else if (isUneven) {
      text += "    losses = []\n";
      for (size_t i = 0; i < graph_.outputs.size(); ++i) {
        const std::string output = fmt::format("outputs[{}]", i);
        text += fmt::format("    if {}.requires_grad:\n        losses.append({})\n", output,
                            lossOf(graph_, i, output, true));
      }
      loss = "sum(losses)";
    }
    std::vector<std::string> overwritten;
    for (size_t i = 0; i < graph_.inputs.size(); ++i) {
      if (graph_.inputs[i].isOverwritten) overwritten.push_back(fmt::format("inputs[{}]", i));
    }
    if (overwritten.empty()) return text + fmt::format("    {}.backward()\n", loss);
    return text + fmt::format(kBackwardAfterWrite, loss, fmt::join(overwritten, ", "));
  }

  const Graph& graph_;
  const CompileSettings& settings_;
  const PythonStyle& style_;
  PythonText python_;
};

}  // namespace

bool needsRunner(const Graph& graph) { return graph.backward || hasContext(graph) || wrapsInSubclass(graph); }

PythonProgram emitPython(const Graph& graph, const CompileSettings& settings, const PythonStyle& style) {
  return Emitter(graph, settings, style).emit();
}

std::string compileExpression(const Graph& graph, const CompileSettings& settings) {
  const PythonText python(graph);
  std::string text = "torch.compile(program";
  if (settings.backend != CompileSettings().backend) {
    const bool isImported = settings.backend.find(':') != std::string::npos;
    text += ", backend=" + (isImported ? "backend" : pythonString(settings.backend));
  }
  std::vector<std::string> options;
  std::vector<std::string> ofDynamo;
  for (const NamedArg& option : graph.options) {
    if (option.keyword.starts_with(kDynamoPrefix)) {
      ofDynamo.push_back(python.argument({option.keyword.substr(kDynamoPrefix.size()), option.arg}));
    } else if (option.keyword == "mode" || !isInductorOption(option.keyword)) {
      text += ", " + python.argument(option);
    } else if (std::ranges::count(kOwnOptions, option.keyword) == 0) {
      options.push_back(fmt::format("{}: {}", pythonString(option.keyword), python.value(option.arg)));
    }
  }
  if (!settings.options.empty()) options.push_back(fmt::format("**json.loads({})", pythonString(settings.options)));
  text += options.empty() ? ")" : fmt::format(", options={{{}}})", fmt::join(options, ", "));
  if (isOn(graph, kInt64IndexingOption)) text = fmt::format("int64_indexing({})", text);
  if (const Arg* seed = optionOf(graph, kOtherChoicesOption))
    text = fmt::format("other_choices({})({})", python.value(*seed), text);
  return ofDynamo.empty() ? text : fmt::format("torch._dynamo.config.patch({})({})", fmt::join(ofDynamo, ", "), text);
}

std::string lossOf(const Graph& graph, size_t output, const std::string& tensor, bool isUneven) {
  if (!isUneven) return tensor + ".sum().real";
  if (!graph.cotangents.contains(graph.outputs[output]))
    return fmt::format("weighted_sum({}, (torch.arange({}, {}) * 37 % 61 - 20.5) / 16)", tensor, output, output + 61);
  Arg::List values;
  for (const double value : graph.unevenCotangent(output)) values.push_back({value});
  return fmt::format("weighted_sum({}, torch.tensor({}, dtype=torch.float64))", tensor,
                     PythonText(graph).value({values}));
}

std::string inputFunctionName(size_t call) {
  return call == 0 ? "make_inputs" : fmt::format("make_inputs_{}", call + 1);
}

bool isInductorOption(std::string_view name) {
  return name != "dynamic" && name != "fullgraph" && !name.starts_with(kDynamoPrefix);
}

void dropInductorOptions(Graph& graph) {
  std::erase_if(graph.options, [](const NamedArg& option) { return isInductorOption(option.keyword); });
}

std::string pythonString(std::string_view text) { return fmt::format("{:?}", text); }

}  // namespace tensift
