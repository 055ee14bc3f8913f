#include <algorithm>
#include <ranges>

#include "compiler/errors.h"
#include "compiler/passes/passes.h"

namespace tensift::compiler {
namespace {

// Bounds the depth of every recursion over an expression.
constexpr int32_t kMaxFusedWeight = 400;
// A body this light is computed again for each of its readers.
constexpr int32_t kMaxRepeatedWeight = 40;

// Reading such a body again costs no more than reading its buffer would.
bool isFree(Expr body) {
  return !body->hasLoad ||
         (body->op == Op::Load && std::ranges::none_of(body->operands, [](Expr index) { return index->hasLoad; }));
}

// Whether the reader comes back to the same element, so that fusing would repeat the producer's work.
bool revisits(Expr read, const Loop& reader, const Context& context) {
  const bool hasFewerRanges = reader.outer.size() + reader.inner.size() < read->operands.size();
  for (const Expr index : read->operands) {
    if (hasFewerRanges && context.planted(Fault::ConstantIndex))
      require(index->variables != 0, "an index that moves has a loop variable");
  }
  const auto standsStill = [&](const Exprs& ranges, int64_t first) {
    return std::ranges::any_of(variables(ranges.size(), first), [&](Expr each) {
      return (read->variables & each->variables) == 0 && ranges[each->payload - first] != 1;
    });
  };
  return standsStill(reader.outer, 0) || standsStill(reader.inner, kFirstInner);
}

class Fuser {
 public:
  Fuser(LoopProgram& program, Context& context)
      : program_(program), context_(context), readers_(program.buffers.size()), producers_(program.buffers.size()) {}

  void run() {
    for (const Id output : program_.outputs) ++readers_[output];
    for (const Loop& loop : program_.loops) {
      for (const Id buffer : readsOf(loop)) ++readers_[buffer];
    }
    for (Loop& loop : program_.loops) {
      if (!loop.isNest()) continue;
      fuseInto(loop);
      const bool canMove = loop.kind == Loop::Kind::Map || loop.kind == Loop::Kind::Reduce;
      producers_[loop.stores[0].place->payload] = canMove ? &loop : nullptr;
    }
    removeUnreadLoops();
  }

 private:
  void fuseInto(Loop& reader) {
    const bool takesReductions = reader.kind == Loop::Kind::Map ||
                                 (reader.kind == Loop::Kind::Reduce && context_.planted(Fault::NestedReduction));
    rewriteStores(reader, loadRewriter([&](Expr read) {
                    const Loop* producer = producers_[read->payload];
                    // A scatter's place is that of the loop before it.
                    if (producer == nullptr || read->payload == reader.stores[0].place->payload) return read;
                    if (producer->kind == Loop::Kind::Map) return fuseMap(read, *producer, reader);
                    return takesReductions ? fuseReduction(read, *producer, reader) : read;
                  }));
  }

  Expr fuseMap(Expr read, const Loop& producer, const Loop& reader) {
    const Expr body = producer.stores[0].value;
    const bool isShared = readers_[read->payload] > 1 && body->weight > kMaxRepeatedWeight;
    if (!isFree(body) && (isShared || revisits(read, reader, context_))) return read;
    const Expr fused = substitute(body, read->operands);
    return fused->weight <= kMaxFusedWeight && context_.rewrites("inline") ? fused : read;
  }

  // The reader becomes the reduction's epilogue.
  Expr fuseReduction(Expr read, const Loop& producer, Loop& reader) {
    const bool hasRoom = reader.kind == Loop::Kind::Map || reader.inner == producer.inner ||
                         (context_.planted(Fault::EpilogueRanges) && reader.inner.size() == producer.inner.size());
    if (!hasRoom || readers_[read->payload] > 1 || revisits(read, {Loop::Kind::Map, reader.outer}, context_))
      return read;
    if (read->hasReduce) return read;
    const Expr fused = substitute(producer.stores[0].value, read->operands);
    if (fused->weight > kMaxFusedWeight || !context_.rewrites("epilogue")) return read;
    reader.kind = Loop::Kind::Reduce;
    reader.inner = producer.inner;
    return fused;
  }

  void removeUnreadLoops() {
    std::vector<uint8_t> isRead(program_.buffers.size());
    for (const Id output : program_.outputs) isRead[output] = 1;
    const auto isUnread = [&](const Loop& loop) { return loop.isNest() && isRead[loop.stores[0].place->payload] == 0; };
    for (const Loop& loop : program_.loops | std::views::reverse) {
      if (isUnread(loop)) continue;
      for (const Id buffer : readsOf(loop)) isRead[buffer] = 1;
    }
    std::erase_if(program_.loops, isUnread);
  }

  LoopProgram& program_;
  Context& context_;
  std::vector<int> readers_;
  // Null for a buffer whose loop cannot move.
  std::vector<const Loop*> producers_;
};

}  // namespace

void fuse(LoopProgram& program, Context& context) { Fuser(program, context).run(); }

}  // namespace tensift::compiler
