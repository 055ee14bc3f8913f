#include "graph/ir/settings.h"

#include <fmt/format.h>
#include <algorithm>

#include "graph/ops/catalogue.h"

namespace tensift {
namespace {

template <auto field>
void copyField(const Graph& from, Graph& to) {
  to.*field = from.*field;
}

std::string gradModeOf(const Graph& graph) {
  return graph.gradMode == GradMode::Enabled ? "" : std::string(kGradModeNames[static_cast<size_t>(graph.gradMode)]);
}

constexpr auto kSettings = std::to_array<Setting>({
    {.name = "backward",
     .spelling = [](const Graph& graph) -> std::string { return graph.backward ? "backward" : ""; },
     .copy = copyField<&Graph::backward>},
    {.name = "the gradient mode",
     .spelling = gradModeOf,
     .copy = copyField<&Graph::gradMode>,
     // Of `backward` too, since the two rule each other out.
     .sample =
         [](Random& random, Graph& graph) {
           const double draw = random.unit();
           graph.backward = draw < 0.16;
           if (draw > 0.88) graph.gradMode = random.oneOf({GradMode::NoGrad, GradMode::Inference});
         },
     .read =
         [](std::string_view name, std::string_view value, Graph& graph) {
           const auto* mode = std::ranges::find(kGradModeNames, name);
           if (mode == kGradModeNames.end() || !value.empty()) return false;
           graph.gradMode = static_cast<GradMode>(mode - kGradModeNames.begin());
           return true;
         },
     .inPython = [](const Graph& graph, const std::string&) { return fmt::format("torch.{}()", gradModeOf(graph)); }},
    {.name = "autocast",
     .spelling =
         [](const Graph& graph) {
           return graph.autocast ? fmt::format("autocast={}", info(*graph.autocast).name) : "";
         },
     .copy = copyField<&Graph::autocast>,
     .sample =
         [](Random& random, Graph& graph) {
           if (random.chance(0.04)) graph.autocast = random.oneOf({DType::BF16, DType::BF16, DType::F16});
         },
     .read =
         [](std::string_view name, std::string_view value, Graph& graph) {
           const std::optional<DType> dtype = parseDType(value);
           if (name != "autocast" || !dtype || !isHalf(*dtype)) return false;
           graph.autocast = dtype;
           return true;
         },
     .inPython =
         [](const Graph& graph, const std::string& device) {
           return fmt::format("torch.autocast({}, dtype=torch.{})", device, info(*graph.autocast).torchName);
         },
     .tellsBugsApart = true},
    {.name = "calls",
     .spelling = [](const Graph& graph) -> std::string { return graph.furtherCalls.empty() ? "" : "call"; },
     .copy = [](const Graph& from, Graph& to) { to.furtherCalls.assign(from.furtherCalls.size(), {}); },
     .sample =
         [](Random& random, Graph& graph) {
           if (random.chance(0.1)) graph.furtherCalls.resize(random.oneOf({1, 1, 2}));
         },
     .tellsBugsApart = true},
});

}  // namespace

std::span<const Setting> allSettings() { return kSettings; }

Graph settingsOf(const Graph& graph) {
  Graph settings;
  settings.options = graph.options;
  for (const Setting& setting : kSettings) setting.copy(graph, settings);
  return settings;
}

bool isCompiledAgain(const Graph& graph) {
  for (const std::vector<Input>& call : graph.furtherCalls) {
    for (const Input& input : call) {
      const Input& first = *std::ranges::find(graph.inputs, input.name, &Input::name);
      if (input.isNumber || input.isParameter || input.type != first.type || input.strides != first.strides ||
          input.shares != first.shares)
        return true;
    }
  }
  return false;
}

bool needsDynamo(const Graph& graph) {
  const auto isSymbolic = [](const Input& input) { return input.isNumber || !input.dynamicDims.empty(); };
  // These change a tensor's sizes or storage, which Dynamo keeps track of for an input.
  const auto isSpecial = [](const Node& node) { return node.op == kCond || (node.mutates() && onlyViews(node)); };
  return !graph.options.empty() || hasContext(graph) || isCompiledAgain(graph) ||
         std::ranges::any_of(graph.inputs, isSymbolic) || std::ranges::any_of(graph.nodes, isSpecial);
}

bool hasContext(const Graph& graph) {
  return std::ranges::any_of(kSettings,
                             [&](const Setting& setting) { return setting.isContext() && setting.isSet(graph); });
}

}  // namespace tensift
