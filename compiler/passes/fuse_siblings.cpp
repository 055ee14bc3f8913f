#include <algorithm>

#include "compiler/passes/passes.h"

namespace tensift::compiler {
namespace {

constexpr size_t kMaxStores = 8;
// Moving a loop far up keeps its buffer alive for long.
constexpr size_t kMaxDistance = 16;

bool areSiblings(const Loop& a, const Loop& b) {
  return a.kind == b.kind && a.kind < Loop::Kind::Scatter && a.outer == b.outer && a.inner == b.inner &&
         a.stores.size() < kMaxStores;
}

}  // namespace

void fuseSiblings(LoopProgram& program, Context& context) {
  std::vector<Loop> fused;
  fused.reserve(program.loops.size());
  // For each buffer, the first position from which it can be read.
  std::vector<size_t> readyAt(program.buffers.size());
  for (Loop& loop : program.loops) {
    size_t position = fused.size() - std::min(fused.size(), kMaxDistance);
    for (const Id buffer : readsOf(loop)) position = std::max(position, readyAt[buffer]);
    while (position < fused.size() && !areSiblings(fused[position], loop)) ++position;
    if (position < fused.size() && !context.rewrites("join")) position = fused.size();

    for (const Id buffer : writesOf(loop)) {
      if (loop.kind != Loop::Kind::Sort || !context.planted(Fault::SiblingOrder)) readyAt[buffer] = position + 1;
    }
    if (position < fused.size()) {
      fused[position].stores.push_back(loop.stores.front());
    } else {
      fused.push_back(std::move(loop));
    }
  }
  program.loops = std::move(fused);
}

}  // namespace tensift::compiler
