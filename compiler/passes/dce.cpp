#include "compiler/passes/passes.h"

namespace tensift::compiler {

void eliminateDeadCode(PrimitiveGraph& graph, Context& context) {
  if (!context.rewrites("drop-unused")) return;
  std::vector<uint8_t> isLive(graph.size());
  for (const Id output : graph.outputs) isLive[output] = 1;
  for (Id id = graph.size() - 1; id >= 0; --id) {
    const Primitive& node = graph[id];
    // A call may write to the host's tensors, or draw random numbers.
    if (node.kind == Kind::Call || node.kind == Kind::Result) isLive[id] = 1;
    const bool stopsEarly = node.kind == Kind::Gather && context.planted(Fault::DeadIndex);
    for (size_t i = 0; isLive[id] != 0 && i < (stopsEarly ? 2 : node.operands.size()); ++i)
      isLive[node.operands[i]] = 1;
  }

  std::vector<Id> renamed(graph.size(), -1);
  Id kept = 0;
  for (Id id = 0; id < graph.size(); ++id) {
    if (isLive[id] == 0) continue;
    for (Id& operand : graph.primitives[id].operands) operand = renamed[operand];
    if (kept != id) graph.primitives[kept] = std::move(graph.primitives[id]);
    renamed[id] = kept++;
  }
  graph.primitives.resize(kept);
  for (Id& output : graph.outputs) output = renamed[output];
}

}  // namespace tensift::compiler
