#include "compiler/ir/verify.h"

#include <algorithm>

#include "compiler/errors.h"

namespace tensift::compiler {
namespace {

uint64_t firstBits(size_t count) { return (uint64_t{1} << count) - 1; }

void verifyIndices(const Primitive& node, size_t dimensions, size_t variables) {
  require(node.indices.size() == dimensions, "there is an index for each dimension");
  for (const Expr index : node.indices) {
    require(index->dtype == DType::I64 && index->variables <= firstBits(variables), "an index is over its own ranges");
  }
}

void verifyMap(const PrimitiveGraph& graph, const Primitive& node) {
  const DType dtype = graph[node.operands.back()].dtype;
  for (const Id& id : node.operands) {
    const bool isCondition = node.op == Op::Select && &id == node.operands.data();
    require(graph[id].dtype == (isCondition ? DType::Bool : dtype), "the operands of a map have one dtype");
    require(graph[id].rank() == 0 || haveEqualHints(graph[id].shape, node.shape),
            "the operands of a map have its shape");
  }
  if (node.op == Op::Cast) return;
  require(isDefinedOn(*node.op, dtype), "an operation is defined on its dtype");
  require(node.dtype == (isComparison(*node.op) ? DType::Bool : dtype), "a map has the dtype of its operation");
}

void verifyPrimitive(const PrimitiveGraph& graph, const Primitive& node) {
  const auto operand = [&](size_t position) -> const Primitive& { return graph[node.operands[position]]; };
  switch (node.kind) {
    case Kind::Generate:
      return require(node.indices[0]->dtype == node.dtype && node.indices[0]->variables <= firstBits(node.rank()),
                     "a generated element is of its tensor's dtype and over its indices");
    case Kind::Map: return verifyMap(graph, node);
    case Kind::Remap:
    case Kind::Gather:
      require(operand(0).dtype == node.dtype, "moving keeps the dtype");
      return verifyIndices(node, operand(0).rank(), node.rank());
    case Kind::Scatter:
      require(operand(1).dtype == node.dtype && haveEqualHints(operand(0).shape, node.shape),
              "a scatter keeps the type");
      return verifyIndices(node, node.rank(), operand(1).rank());
    case Kind::Reduce:
      return require(operand(0).dtype == node.dtype && operand(0).rank() >= node.rank(),
                     "a reduction drops dimensions");
    case Kind::Scan:
    case Kind::Sort:
      return require(node.rank() > 0 && haveEqualHints(operand(0).shape, node.shape), "a scan or sort keeps the shape");
    case Kind::Result: return require(operand(0).kind == Kind::Call, "a result is that of a call");
    case Kind::Write:
      return require(operand(0).dtype == operand(1).dtype && haveEqualHints(operand(0).shape, operand(1).shape),
                     "a write keeps the type");
    default: return;
  }
}

void verifyNest(const LoopProgram& program, const Loop& loop, bool isFlat) {
  const uint64_t variables = firstBits(loop.outer.size()) | firstBits(loop.inner.size()) << kFirstInner;
  const auto verifyAccess = [&](Expr access) {
    const Buffer& buffer = program.buffers[access->payload];
    require(buffer.form == Form::Real && access->dtype == buffer.dtype, "an access has its buffer's dtype");
    require(access->operands.size() == (isFlat ? 1 : buffer.shape.size()), "an access has its buffer's rank");
  };
  std::ranges::for_each(loadsOf(loop), verifyAccess);
  for (const Store& store : loop.stores) {
    verifyAccess(store.place);
    require(store.value->dtype == store.place->dtype, "a stored value has its buffer's dtype");
    require(((store.place->variables | store.value->variables) & ~variables) == 0, "a variable has a range");
    const bool mayReduce = loop.kind == Loop::Kind::Reduce || loop.kind == Loop::Kind::Scan;
    require(mayReduce || !store.value->hasReduce, "only a loop with inner ranges reduces");
  }
  if (loop.kind != Loop::Kind::Reduce) return;
  for (const Expr reduce : reductionsOf(loop)) require(!reduce[0]->hasReduce, "reductions do not nest");
}

void verifyCall(const LoopProgram& program, const Loop& call) {
  for (const Id operand : call.operands) {
    require(std::ranges::all_of(program.buffers[operand].shape, [](Expr size) { return size->isConstant(); }),
            "what the host sees has a static layout");
  }
}

}  // namespace

void verify(const PrimitiveGraph& graph, bool isFunctional) {
  for (Id id = 0; id < graph.size(); ++id) {
    const Primitive& node = graph[id];
    require(!isFunctional || node.kind < Kind::Clone, "a functional graph has no copy_ left");
    for (const Id operand : node.operands) {
      require(operand >= 0 && operand < id, "an operand is computed before its use");
      require(node.kind == Kind::Call || graph[operand].form == Form::Real, "only calls use the host's tensors");
    }
    for (const Size& size : node.shape) require(size.hint() >= 0, "no size is negative");
    verifyPrimitive(graph, node);
  }
  for (const Id output : graph.outputs) require(output >= 0 && output < graph.size(), "an output is computed");
}

void verify(const LoopProgram& program, bool isFlat) {
  std::vector<uint8_t> isWritten(program.buffers.size());
  const auto verifyRead = [&](Id id) {
    const Buffer& buffer = program.buffers[id];
    require(isWritten[id] != 0 || buffer.storage || buffer.form != Form::Real, "a buffer is written before it is read");
  };
  for (const Loop& loop : program.loops) {
    std::ranges::for_each(readsOf(loop), verifyRead);
    for (const Id id : writesOf(loop)) {
      require(!program.buffers[program.buffers[id].slot].storage, "the caller's storage is only read");
      require((isWritten[id] != 0) == (loop.kind == Loop::Kind::Scatter), "a buffer is filled once, then scattered to");
      isWritten[id] = 1;
    }
    if (loop.isNest()) verifyNest(program, loop, isFlat);
    if (loop.kind == Loop::Kind::Call) verifyCall(program, loop);
  }
  std::ranges::for_each(program.outputs, verifyRead);
}

}  // namespace tensift::compiler
