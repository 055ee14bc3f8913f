#include "targets/builtin/jit_budget.h"

#include <algorithm>

namespace tensift {
namespace {

using namespace compiler;

// One program in so many is chosen: a novel one as soon as that has been earned, and any once twice as much has.
constexpr int64_t kProgramsPerChoice = 64;
constexpr int64_t kChoicesPerOptimized = 16;

// What decides the code for a node: its kind of loop, its operation and dtype, and those of its first operand.
template <typename Visit>
void forEachShapeOfCode(const LoopProgram& program, const Visit& visit) {
  for (const Loop& loop : program.loops) {
    ExprTable<bool> seen;
    const auto visitNode = [&](Expr node) {
      if (node->operands.empty()) return;
      auto shape = static_cast<size_t>(loop.kind);
      for (const Expr part : {node, node[0]})
        shape = (((shape * 61) + static_cast<size_t>(part->op)) * 19) + static_cast<size_t>(part->dtype);
      visit(shape);
    };
    for (const Store& store : loop.stores) walk(store.value, seen, [](Expr) { return true; }, visitNode);
  }
}

}  // namespace

Backend JitBudget::choose(const LoopProgram& program) {
  if (++credit_ < kProgramsPerChoice) return Backend::Interpreter;
  bool isNovel = false;
  forEachShapeOfCode(program, [&](size_t shape) {
    isNovel |= !emitted_[shape % emitted_.size()];
    emitted_[shape % emitted_.size()] = true;
  });
  if (!isNovel && credit_ < 2 * kProgramsPerChoice) return Backend::Interpreter;
  credit_ -= kProgramsPerChoice;
  return ++chosen_ % kChoicesPerOptimized == 0 ? Backend::OptimizedNative : Backend::Native;
}

}  // namespace tensift
