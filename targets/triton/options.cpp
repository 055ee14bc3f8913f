#include "targets/triton/options.h"

#include <algorithm>

#include "emit/python.h"
#include "graph/text/value_reader.h"

namespace tensift {
namespace {

struct Choice {
  double chance;
  // Each name with the values to pick from.
  std::vector<std::pair<std::string_view, std::string_view>> options;
};

// Those with the highest chances give small tensors the kernels that large ones get by default.
const std::vector<Choice> kChoices{
    {0.3, {{"triton.persistent_reductions", "false"}}},
    {0.3, {{"unroll_reductions_threshold", "2"}}},
    {0.5, {{"triton.mix_order_reduction_non_strict_mode", "true"}}},
    {0.2, {{"realize_opcount_threshold", "0, 1, 3"}, {"realize_reads_threshold", "0, 1"}}},
    {0.15, {{"padding_stride_threshold", "1, 8"}}},
    {0.15, {{"score_fusion_memory_threshold", "1"}}},
    {0.1, {{"triton.mix_order_reduction_split_size", "2, 4, 16"}}},
    {0.12, {{kInt64IndexingOption, "true"}}},
    {0.12, {{"combo_kernels", "true"}}},
    {0.12, {{"triton.prefer_nd_tiling", "true"}, {"triton.max_tiles", "2, 3"}}},
    {0.06, {{"triton.prefer_nd_tiling", "true"}, {"triton.tile_reductions", "true"}}},
    {0.06, {{"triton.use_block_ptr", "true"}}},
    {0.08, {{"triton.use_tensor_descriptor", "true"}, {"assume_aligned_inputs", "true"}}},
    {0.06, {{"triton.split_reductions_as_grid", "true"}}},
    {0.06, {{"aggressive_fusion", "true"}}},
    {0.06, {{"expand_dimension_for_pointwise_nodes", "true"}}},
    {0.05, {{"combo_kernels", "true"}, {"combo_kernel_per_subkernel_blocks", "true"}}},
    {0.04, {{"force_pointwise_cat", "true"}}},
    {0.04, {{"max_pointwise_cat_inputs", "0"}}},
    {0.04, {{"cat_fuse_computed_input_copies", "true"}}},
    {0.04, {{"avoid_modular_indexing", "true"}}},
    {0.04, {{"reinplace_whenever_possible", "true"}}},
    {0.04, {{"force_shape_pad", "true"}}},
    {0.03, {{"var_std_reduction_dedup", "true"}}},
    {0.03, {{"partitioned_scatter_enabled", "true"}, {"partitioned_scatter_force", "true"}}},
    {0.05, {{"triton.decompose_sort_ops", "true"}}},
    {0.08, {{"max_autotune_gemm", "true"}}},
    {0.05, {{"triton.native_matmul", "true"}}},
    {0.05, {{"coordinate_descent_tuning", "true"}}},
    {0.04, {{"triton.codegen_upcast_to_fp32", "false"}}},
    {0.03, {{"triton.dense_indexing", "true"}}},
    {0.06, {{"numerics", "'strict', 'strict_pointwise', 'strict_reduction'"}}},
    {0.03, {{"strict_signed_zero", "true"}}},
    {0.03, {{"triton.enable_pdl", "true"}}},
    {0.03, {{"deterministic", "true"}}},
};

bool isForAnotherDevice(const NamedArg& option) {
  const std::string& name = option.keyword;
  return name.starts_with("cpp") || name == "freezing" || name == "max_autotune_gemm_backends";
}

}  // namespace

void aimAtTriton(Graph& graph, Random& random) {
  std::erase_if(graph.options, isForAnotherDevice);
  const auto has = [&](std::string_view name) {
    return std::ranges::count(graph.options, name, &NamedArg::keyword) > 0;
  };
  // torch.compile takes a mode or options, not both. And the defaults are what most people run.
  if (random.chance(0.3) || has("mode")) return;
  for (const Choice& choice : kChoices) {
    if (!random.chance(choice.chance)) continue;
    for (const auto& [name, values] : choice.options) {
      const Arg::List list = parseConstants(values);
      if (const Arg& value = random.pick(list); !has(name)) graph.options.push_back({std::string(name), value});
    }
  }
}

}  // namespace tensift
