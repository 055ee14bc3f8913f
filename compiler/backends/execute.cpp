#include "compiler/backends/execute.h"

#include <algorithm>
#include <numeric>

#include "compiler/errors.h"
#include "graph/ir/memory.h"

namespace tensift::compiler {
namespace {

class Execution {
 public:
  Execution(const LoopProgram& program, const Invocation& call, const FaultSet& faults)
      : program_(program),
        call_(call),
        faults_(faults),
        arguments_(materialize(call.inputs)),
        slots_(program.buffers.size()),
        memory_{std::vector<Cell*>(program.buffers.size()), Shape(program.buffers.size()), call.symbols} {}

  std::vector<Tensor> run(const NestRunner& runNest) {
    for (size_t id = 0; id < program_.buffers.size(); ++id) {
      const Buffer& buffer = program_.buffers[id];
      if (!buffer.storage || buffer.form != Form::Real) continue;
      std::vector<Cell>& cells = arguments_.storages[*buffer.storage].cells;
      memory_.data[id] = cells.data();
      memory_.sizes[id] = std::ssize(cells);
    }
    for (const Loop& loop : program_.loops) {
      if (loop.kind != Loop::Kind::Scatter) std::ranges::for_each(writesOf(loop), [&](Id id) { allocate(id); });
      if (loop.isNest()) runNest(loop, memory_);
      if (loop.kind == Loop::Kind::Sort) sort(loop);
      if (loop.kind == Loop::Kind::Call) callHost(loop);
    }
    return outputs();
  }

 private:
  Shape shapeOf(Id id) const {
    Shape shape;
    shape.reserve(program_.buffers[id].shape.size());
    for (const Expr size : program_.buffers[id].shape) shape.push_back(evaluateSize(size, call_.symbols));
    return shape;
  }

  bool isReal(Id id) const { return program_.buffers[id].form == Form::Real; }

  void allocate(Id id) {
    if (!isReal(id)) return;
    int64_t size = 1;
    for (const Expr each : program_.buffers[id].shape) {
      const int64_t extent = evaluateSize(each, call_.symbols);
      require(extent >= 0, "no size is negative");
      size *= extent;
    }
    const Id slot = program_.buffers[id].slot;
    if (slot == id) slots_[slot].resize(size);
    require(size <= std::ssize(slots_[slot]), "a buffer fits into the memory that it reuses");
    memory_.data[id] = slots_[slot].data();
    memory_.sizes[id] = size;
  }

  Tensor read(Id id) const {
    Tensor tensor{{program_.buffers[id].dtype, shapeOf(id)}, {}};
    require(elementCount(tensor.type.shape) <= memory_.sizes[id], "a buffer holds its elements");
    tensor.cells.assign(memory_.data[id], memory_.data[id] + elementCount(tensor.type.shape));
    return tensor;
  }

  bool isLastReader(const Loop& loop, Id id) const {
    const auto reads = [&](const Loop& later) { return std::ranges::count(readsOf(later), id) > 0; };
    return std::none_of(&loop + 1, program_.loops.data() + program_.loops.size(), reads);
  }

  void sort(const Loop& loop) {
    const Id keys = loop.operands[0];
    const Id positions = loop.results[0];
    const DType dtype = program_.buffers[keys].dtype;
    const auto isLess = [dtype](Cell a, Cell b) {
      if (isFloat(dtype)) return asReal(a) < asReal(b) || (std::isnan(asReal(b)) && !std::isnan(asReal(a)));
      return dtype == DType::U64 ? static_cast<uint64_t>(a) < static_cast<uint64_t>(b) : a < b;
    };
    const int64_t length = shapeOf(positions).back();
    for (int64_t start = 0; start < memory_.sizes[positions]; start += length) {
      const Cell* row = memory_.data[keys] + start;
      Cell* order = memory_.data[positions] + start;
      std::iota(order, order + length, 0);
      std::stable_sort(order, order + length, [&](Cell a, Cell b) {
        return loop.number != 0 ? isLess(row[b], row[a]) : isLess(row[a], row[b]);
      });
    }
    if (faults_.has(Fault::FreedOutput) && isLastReader(loop, keys)) memory_.data[keys] = nullptr;
  }

  void callHost(const Loop& loop) {
    const Node& node = call_.graph.nodes[loop.number];
    const std::vector<std::string> names = tensorOperands(node, call_.inputs);
    for (size_t i = 0; i < names.size(); ++i) {
      if (isReal(loop.operands[i])) call_.host.put(names[i], read(loop.operands[i]));
    }
    call_.host.run(node);
    for (size_t i = 0; i < loop.results.size(); ++i) {
      const Id id = loop.results[i];
      if (!isReal(id)) continue;
      const Tensor result = call_.host.get(node.results[i]);
      if (result.type != TensorType{program_.buffers[id].dtype, shapeOf(id)}) {
        throw Unsupported(node.op + ", whose result has another type than in eager's own run");
      }
      std::ranges::copy(result.cells, memory_.data[id]);
    }
  }

  std::vector<Tensor> outputs() const {
    std::vector<const std::string*> names;
    names.reserve(call_.graph.outputs.size() + call_.inputs.size());
    for (const std::string& name : call_.graph.outputs) names.push_back(&name);
    for (const Input& input : call_.inputs) {
      if (!input.isNumber) names.push_back(&input.name);
    }
    std::vector<Tensor> tensors;
    tensors.reserve(program_.outputs.size());
    for (const Id id : program_.outputs)
      tensors.push_back(isReal(id) ? read(id) : call_.host.get(*names[tensors.size()]));
    return tensors;
  }

  const LoopProgram& program_;
  const Invocation& call_;
  const FaultSet& faults_;
  InputMemory arguments_;
  std::vector<std::vector<Cell>> slots_;
  Memory memory_;
};

}  // namespace

std::vector<Tensor> execute(const LoopProgram& program, const Invocation& call, const NestRunner& runNest,
                            const FaultSet& faults) {
  return Execution(program, call, faults).run(runNest);
}

}  // namespace tensift::compiler
