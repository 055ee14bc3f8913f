// Custom operators and `cond` among views, writes and fused loops, as inference engines have them. A compiler cannot
// see into such a call, so it must get right what the call reads and writes, and the layout that it expects.

#include "fuzz/generate/sequence.h"

namespace tensift {
namespace {

constexpr auto kGroups = std::to_array<OperatorGroup>({
    {"slice slice select transpose transpose permute view reshape flatten unsqueeze diagonal chunk split unbind expand",
     5},
    {"add mul copy copy zero index_put", 1.5, ProgramBuilder::Form::InPlace},
    {"clone contiguous cat cat flip constant_pad_nd slice_scatter zeros_like", 2},
    {"add add sub mul neg relu", 3},
    {"sum amax matmul", 1},
});

// What the functions compute hardly matters, as long as a stale or misplaced operand shows.
constexpr std::string_view kInFunctions = "add add sub mul neg copy flip cat cumsum sum matmul";

const std::vector<Shape> kSizes{{2, 3, 4}, {4}, {4, 8}, {3, 5}, {2, 8, 17}};

}  // namespace

std::optional<Graph> callsProgram(const Generation& generation) {
  if (!generation.filter.allowsFunctionCalls()) return std::nullopt;
  Random& random = generation.random;
  SwarmConfig swarm = sequenceSwarm(generation, kSizes, {DType::F32, DType::F32, DType::F32, DType::I64});
  swarm.families = rowsNamed(kInFunctions);
  swarm.functionCalls = 0.4;
  swarm.isExact = true;
  const size_t operators = generation.operators.value_or(random.between(4, 12));
  ProgramBuilder builder(random, std::move(swarm), {}, generation.onTrial, operators);
  growSequence(builder, kGroups);
  Graph graph = builder.finish(builder.someResults());
  if (graph.functions.empty()) return std::nullopt;
  dropResultsOfWrites(graph, random);
  return graph;
}

}  // namespace tensift
