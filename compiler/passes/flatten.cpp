#include "compiler/passes/passes.h"

namespace tensift::compiler {

void flatten(LoopProgram& program, Context& /*unused*/) {
  auto flattened = loadRewriter([&](Expr access) {
    const Exprs indices(access->operands.begin(), access->operands.end());
    return load(access->payload, access->dtype, {flatIndex(indices, program.buffers[access->payload].shape)});
  });
  for (Loop& loop : program.loops) rewriteStores(loop, flattened);
}

}  // namespace tensift::compiler
