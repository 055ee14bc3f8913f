#include "fuzz/generate/settings.h"

#include <algorithm>
#include <array>

#include "emit/python.h"
#include "graph/ir/settings.h"
#include "graph/ops/catalogue.h"
#include "graph/text/value_reader.h"

namespace tensift {
namespace {

struct Option {
  std::string_view name;
  std::string_view values;
};

// Inductor's settings that its documentation or its users' reports mention. Every release since 2.8 has them.
constexpr auto kInductorOptions = std::to_array<Option>({
    {"max_autotune", "true"},
    {"freezing", "true"},
    {"emulate_precision_casts", "true"},
    {"memory_planning", "true"},
    {"aggressive_fusion", "true"},
    {"epilogue_fusion", "false"},
    {"pattern_matcher", "false"},
    {"inplace_buffers", "false"},
    {"layout_optimization", "false"},
    {"force_layout_optimization", "true"},
    {"comprehensive_padding", "false"},
    {"joint_graph_constant_folding", "false"},
    {"loop_ordering_after_fusion", "true, false"},
    {"max_fusion_size", "1, 2"},
    {"unroll_reductions_threshold", "1, 32"},
    {"cpp.simdlen", "1, 256"},
    {"cpp.threads", "2, 4"},
    {"cpp.dynamic_threads", "true"},
    {"cpp.min_chunk_size", "1"},
    {"cpp.enable_tiling_heuristics", "false"},
});

}  // namespace

void addInductorOptions(Random& random, Graph& graph) {
  // torch.compile takes a mode or options, not both.
  if (random.chance(0.1)) {
    graph.options.push_back({"mode", {std::string(random.oneOf({"max-autotune", "reduce-overhead"}))}});
    return;
  }
  if (random.chance(0.15)) graph.options.push_back({std::string(kOtherChoicesOption), {random.below(1000)}});
  if (random.chance(0.15)) {
    for (const char* check : {"debug_index_asserts", "test_configs.static_cpp_dtype_assert"})
      graph.options.push_back({check, {true}});
  }
  // Its wrapper takes several times as long to build.
  if (random.chance(0.02)) graph.options.push_back({"cpp_wrapper", {true}});
  for (const Option& option : kInductorOptions) {
    if (!random.chance(2.0 / kInductorOptions.size())) continue;
    const Arg::List values = parseConstants(option.values);
    graph.options.push_back({std::string(option.name), random.pick(values)});
    if (option.name == "max_autotune" && random.chance(0.7)) {
      graph.options.push_back({"max_autotune_gemm_backends", {std::string(random.oneOf({"CPP", "CPP,ATEN"}))}});
    }
  }
}

void shareRandomNumbers(Graph& graph) {
  const auto draws = [](const Node& node) { return (traitsOf(node) & kRandom) != 0; };
  if (std::ranges::any_of(graph.nodes, draws) && std::ranges::count(graph.options, "mode", &NamedArg::keyword) == 0) {
    graph.options.push_back({std::string(kSharedRandomOption), {true}});
  }
}

Graph sampleSettings(Random& random) {
  Graph graph;
  for (const Setting& setting : allSettings()) {
    if (setting.sample != nullptr) setting.sample(random, graph);
  }
  if (random.chance(graph.furtherCalls.empty() ? 0.06 : 0.4))
    graph.options.push_back({"dynamic", {random.chance(0.9)}});
  if (random.chance(0.04)) graph.options.push_back({"fullgraph", {true}});
  if (random.chance(0.14)) addInductorOptions(random, graph);
  return graph;
}

}  // namespace tensift
