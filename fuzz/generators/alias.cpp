// Views, writes and copies on exact numbers, for functionalization, reinplacing and the reuse of buffers to get wrong.

#include "fuzz/generate/sequence.h"

namespace tensift {
namespace {

using enum ProgramBuilder::Form;

ProgramBuilder::Results viewAsOtherDType(ProgramBuilder& builder, const Operator& view, const std::string& value) {
  const bool isWide = builder.typeOf(value).dtype == DType::I64;
  const DType dtype = isWide ? builder.random().oneOf({DType::I32, DType::F64}) : DType::I32;
  return builder.adopt({{}, std::string(view.name), {{"", {Ref{value}}}, {"", {dtype}}}});
}

// Few programs have the last group, since the in-tree compiler declines a write after it.
constexpr auto kGroups = std::to_array<OperatorGroup>({
    {"slice slice narrow select select transpose permute view view reshape flatten unflatten unsqueeze squeeze "
     "diagonal chunk split unbind unfold expand detach t",
     5},
    {"add add sub mul neg relu abs fill zero copy copy copy masked_fill index_fill index_add index_copy index_put "
     "index_put scatter scatter_add tril _foreach_add _foreach_mul",
     5, InPlace},
    // These change how a tensor sees its memory.
    {"transpose t unsqueeze squeeze", 0.3, InPlace},
    {"clone clone contiguous flip roll cat stack index_select gather constant_pad_nd repeat copy slice_scatter "
     "select_scatter diagonal_scatter index_put index_fill index_copy scatter zeros_like full_like",
     3.5},
    {"add add sub mul neg relu maximum where _foreach_add _foreach_neg", 2.5},
    {"sum amax cumsum matmul", 0.8},
    {"view", 1.5, Functional, viewAsOtherDType},
});

const std::vector<Shape> kSizes{{2, 3, 4}, {4}, {4, 8}, {3, 5}, {1, 3, 16}, {2, 8, 17}};

}  // namespace

std::optional<Graph> aliasProgram(const Generation& generation) {
  Random& random = generation.random;
  SwarmConfig swarm = sequenceSwarm(generation, kSizes, {DType::F32, DType::F32, DType::I64});
  swarm.isExact = true;
  const size_t operators = generation.operators.value_or(random.between(5, random.oneOf({12, 20, 30})));
  ProgramBuilder builder(random, std::move(swarm), {}, generation.onTrial, operators);
  growSequence(builder, std::span(kGroups).first(kGroups.size() - (random.chance(0.05) ? 0 : 1)));
  if (builder.nodeCount() < std::min<size_t>(operators, 3)) return std::nullopt;
  Graph graph = builder.finish({builder.random().pick(builder.operands()).name});
  dropResultsOfWrites(graph, random);
  return graph;
}

}  // namespace tensift
