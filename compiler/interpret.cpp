#include <algorithm>
#include <memory>
#include <unordered_map>

#include "compiler/errors.h"
#include "compiler/passes.h"

namespace tensift::compiler {
namespace {

// A body is evaluated for this many points at a time, one operation after the other.
constexpr int64_t kBlock = 256;

// A buffer with its sizes known and its memory in place.
struct View {
  Shape shape;
  Shape strides;
  const Cell* data = nullptr;
};

// One operation of a body, with the columns that hold its operands.
struct Step {
  const ExprNode* node;
  std::vector<const Cell*> operands;
  Cell* result;
};

class Interpreter {
 public:
  Interpreter(const LoopProgram& program, const std::vector<Input>& inputs, std::span<const int64_t> symbols)
      : program_(program),
        symbols_(symbols),
        arguments_(materialize(inputs)),
        views_(program.buffers.size()),
        owned_(program.buffers.size()) {
    for (size_t b = 0; b < views_.size(); ++b) {
      if (const auto position = program.buffers[b].argument) {
        const Input& input = inputs[*position];
        const Tensor& storage = arguments_.storages[arguments_.storageOf[*position]];
        views_[b] = {input.type.shape, input.layoutStrides(), storage.cells.data() + input.offset};
      }
    }
  }

  void run(const Loop& loop, const std::vector<const ExprNode*>& body) {
    View& view = views_[loop.buffer];
    view.shape = sizesOf(program_.buffers[loop.buffer].shape);
    view.strides = contiguousStrides(view.shape);
    const DType dtype = program_.buffers[loop.buffer].dtype;
    // Floats accumulate in double; integers are widened where they reduce.
    const DType wide = isFloat(dtype) ? DType::F64 : DType::I64;
    const Cell start = loop.combine ? identityOf(*loop.combine, wide) : 0;
    std::vector<Cell>& out = owned_[loop.buffer];
    out.assign(elementCount(view.shape), start);
    view.data = out.data();

    ranges_ = sizesOf(loop.ranges);
    rangeStrides_ = contiguousStrides(ranges_);
    const int64_t points = elementCount(ranges_);
    const int64_t group = elementCount({ranges_.end() - loop.reducedDepth, ranges_.end()});
    const std::vector<Step> steps = schedule(body, std::min(points, kBlock));
    Cell partial = start;
    for (int64_t first = 0; first < points; first += kBlock) {
      const int64_t count = std::min(kBlock, points - first);
      for (const Step& step : steps) execute(step, first, count);
      const Cell* values = steps.back().result;
      if (!loop.combine) std::copy_n(values, count, &out[first]);
      for (int64_t point = first; loop.combine && point < first + count; ++point) {
        partial = evaluate(*loop.combine, wide, point % group == 0 ? start : partial, values[point - first]);
        out[loop.running ? point : point / group] = convert(partial, wide, dtype);
      }
    }
  }

  void release(size_t buffer) {
    owned_[buffer] = std::vector<Cell>();
    views_[buffer].data = nullptr;
  }

  Tensor read(size_t buffer) const {
    const View& view = views_[buffer];
    Tensor tensor{{program_.buffers[buffer].dtype, view.shape}, storagePositions(view.shape, view.strides, 0)};
    for (Cell& cell : tensor.cells) cell = view.data[cell];
    return tensor;
  }

 private:
  Shape sizesOf(const std::vector<Expr>& sizes) const {
    Shape shape;
    for (const Expr& size : sizes) shape.push_back(evaluateSize(size, symbols_));
    return shape;
  }

  std::vector<Step> schedule(const std::vector<const ExprNode*>& body, int64_t width) {
    columns_.resize(body.size() * width);
    std::unordered_map<const ExprNode*, const Cell*> columnOf;
    std::vector<Step> steps;
    for (const ExprNode* node : body) {
      Step step{node, {}, columns_.data() + (steps.size() * width)};
      for (const Expr& operand : node->operands) step.operands.push_back(columnOf.at(operand.get()));
      columnOf[node] = step.result;
      steps.push_back(std::move(step));
    }
    return steps;
  }

  Cell loadElement(const Step& step, int64_t i) const {
    const View& view = views_[step.node->payload];
    int64_t address = 0;
    for (size_t d = 0; d < view.shape.size(); ++d) {
      const int64_t index = step.operands[d][i];
      require(index >= 0 && index < view.shape[d], "a load stays inside its buffer");
      address += index * view.strides[d];
    }
    return view.data[address];
  }

  void execute(const Step& step, int64_t first, int64_t count) const {
    const ExprNode& node = *step.node;
    const auto& in = step.operands;
    const auto fill = [&](const auto& element) {
      for (int64_t i = 0; i < count; ++i) step.result[i] = element(i);
    };
    switch (node.op) {
      case Op::Constant: return fill([&](int64_t) { return node.payload; });
      case Op::Symbol: return fill([&](int64_t) { return symbols_[node.payload]; });
      case Op::Variable:
        return fill([&](int64_t i) { return (first + i) / rangeStrides_[node.payload] % ranges_[node.payload]; });
      case Op::Load: return fill([&](int64_t i) { return loadElement(step, i); });
      case Op::Select: return fill([&](int64_t i) { return in[in[0][i] != 0 ? 1 : 2][i]; });
      case Op::Cast: return fill([&](int64_t i) { return convert(in[0][i], node.operands[0]->dtype, node.dtype); });
      default:
        return fill([&](int64_t i) { return evaluate(node.op, node.operands[0]->dtype, in[0][i], in.back()[i]); });
    }
  }

  const LoopProgram& program_;
  std::span<const int64_t> symbols_;
  InputMemory arguments_;
  std::vector<View> views_;
  std::vector<std::vector<Cell>> owned_;
  Shape ranges_;
  Shape rangeStrides_;
  std::vector<Cell> columns_;
};

}  // namespace

std::vector<Tensor> interpret(const LoopProgram& program, const std::vector<Input>& inputs,
                              std::span<const int64_t> symbols, const FaultSet& faults) {
  std::vector<std::vector<const ExprNode*>> bodies;
  std::unordered_map<size_t, size_t> lastReader;
  for (const Loop& loop : program.loops) {
    for (const ExprNode* node : bodies.emplace_back(postOrder(loop.body))) {
      if (node->op == Op::Load && !program.buffers[node->payload].argument)
        lastReader[node->payload] = bodies.size() - 1;
    }
  }
  if (!faults.has(Fault::FreedOutput)) {
    for (const size_t output : program.outputs) lastReader.erase(output);
  }
  std::vector<std::vector<size_t>> releasedAfter(program.loops.size());
  for (const auto& [buffer, reader] : lastReader) releasedAfter[reader].push_back(buffer);

  Interpreter interpreter(program, inputs, symbols);
  for (size_t i = 0; i < program.loops.size(); ++i) {
    interpreter.run(program.loops[i], bodies[i]);
    for (const size_t buffer : releasedAfter[i]) interpreter.release(buffer);
  }
  std::vector<Tensor> outputs;
  outputs.reserve(program.outputs.size());
  for (const size_t output : program.outputs) outputs.push_back(interpreter.read(output));
  return outputs;
}

}  // namespace tensift::compiler
