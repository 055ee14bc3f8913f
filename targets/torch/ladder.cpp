#include "targets/torch/ladder.h"

#include <fmt/format.h>

namespace tensift {
namespace {

using enum Intervention::Kind;

Intervention backend(std::string_view name) { return {Keyword, "backend", fmt::format("{:?}", name)}; }
Intervention stopAfter(std::string_view stage) { return {StopAfter, std::string(stage)}; }

const Ladder::Stage kDynamo{"dynamo", backend("eager")};
const Ladder::Stage kAotAutograd{"aot_autograd", backend("aot_eager")};

// Beside these, those that say what each operator is made of.
std::vector<std::string> withOperators(std::vector<std::string> files) {
  files.insert(files.end(), {"torch/_inductor/decomposition.py", "torch/_decomp/decompositions.py", "torch/_refs/",
                             "torch/_meta_registrations.py"});
  return files;
}

const std::map<std::string, Ladder::Sources> kSources{
    {"dynamo",
     {{"torch/_dynamo/variables/"},
      {"torch/_dynamo/side_effects.py", "torch/_dynamo/symbolic_convert.py", "torch/_dynamo/guards.py",
       "torch/_meta_registrations.py"},
      {"torch/_dynamo/"}}},
    {"aot_autograd",
     {withOperators({"torch/_functorch/"}), {"torch/_higher_order_ops/", "torch/_subclasses/functional_tensor.py"}}},
    {"decomposition", {withOperators({}), {"torch/_prims"}}},
    {"inductor_pass", {{"torch/_inductor/fx_passes/"}, {"torch/_inductor/pattern_matcher.py"}, {"torch/_inductor/"}}},
    {"lowering",
     {{"torch/_inductor/lowering.py", "torch/_inductor/kernel/"},
      withOperators({"torch/_inductor/ir.py"}),
      {"torch/_inductor/"}}},
    {"scheduling",
     {{"torch/_inductor/scheduler.py"},
      {"torch/_inductor/codegen/", "torch/_inductor/dependencies.py"},
      {"torch/_inductor/"}}},
    {"generated_code",
     {{"torch/_inductor/codegen/", "torch/_inductor/lowering.py"},
      withOperators({"torch/_inductor/ir.py", "torch/_inductor/scheduler.py"}),
      {"torch/_inductor/"}}},
    {"inductor", {{"torch/_inductor/"}}},
    {"cache", {{"torch/_inductor/codecache.py", "torch/_functorch/_aot_autograd/autograd_cache.py"}}}};

const Ladder kInductor{
    .stages =
        {kDynamo,
         kAotAutograd,
         {"decomposition", stopAfter(kDecompositionStage), {"decomposition"}},
         {.name = "inductor_pass", .ending = stopAfter(kPassesStage), .steps = {"pattern", "pass"}, .actsLate = true},
         {.name = "lowering",
          .ending = stopAfter(kLoweringStage),
          .steps = {"lowering"},
          .showsErrorsOnly = true,
          .actsLate = true},
         {.name = "scheduling", .ending = stopAfter(kSchedulingStage), .showsErrorsOnly = true},
         {.name = "generated_code", .ending = stopAfter(kCodegenStage), .showsErrorsOnly = true}},
    .lastStage = "generated_code",
    .remedies = {{{Option, "pattern_matcher", "False"}, "inductor_pass"},
                 {{Option, "joint_graph_constant_folding", "False"}, "inductor_pass"},
                 {{Option, "cpp.simdlen", "1"}, "generated_code"},
                 {{Option, "max_fusion_size", "1"}, "scheduling"},
                 {{Option, "inplace_buffers", "False"}, "scheduling"},
                 {{Option, "allow_buffer_reuse", "False"}, "scheduling"},
                 {{Option, "layout_optimization", "False"}, "lowering"},
                 {{Option, "comprehensive_padding", "False"}, "lowering"}},
    // What PyTorch's form for compile bugs asks for.
    .ablation = {{Keyword, "dynamic", "False"},
                 {Keyword, "dynamic", "True"},
                 {Keyword, "mode", R"("reduce-overhead")"},
                 {Keyword, "mode", R"("max-autotune")"},
                 backend("aot_eager_decomp_partition"),
                 backend("aot_eager"),
                 backend("eager")},
    .lastResort = "disable=True",
    .sources = kSources};

// These only undo what a program has asked for, by the option or by a mode.
const std::vector<std::pair<std::string, Ladder::Remedy>> kRemediesByMention{
    {"wrapper", {{Option, "cpp_wrapper", "False"}, "generated_code"}},
    {"freezing", {{Option, "freezing", "False"}, "inductor_pass"}},
    {"autotune", {{Option, "max_autotune", "False"}, "lowering"}}};

}  // namespace

Ladder torchLadder(const LadderSubject& subject) {
  // Any backend gets its graph from Dynamo, and most are built on AOTAutograd.
  Ladder ladder{{kDynamo, kAotAutograd}, "backend", {}, {backend("aot_eager"), backend("eager")}, kInductor.lastResort};
  ladder.sources = kSources;
  if (subject.backend == "eager") return {{}, kDynamo.name, {}, {backend("eager")}, ladder.lastResort, kSources};
  if (subject.backend.starts_with("aot_")) ladder.lastStage = kAotAutograd.name;
  if (subject.backend != CompileSettings().backend) return ladder;
  ladder = kInductor;
  for (const auto& [word, remedy] : kRemediesByMention) {
    if (subject.program.text().find(word) != std::string::npos) ladder.remedies.insert(ladder.remedies.begin(), remedy);
  }
  if (subject.environment.contains("lacks")) {
    ladder.stages = {kDynamo, kAotAutograd};
    ladder.lastStage = "inductor";
  }
  return ladder;
}

}  // namespace tensift
