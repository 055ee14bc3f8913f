#include "compiler/passes.h"

namespace tensift::compiler {
namespace {

// Fills in the loop of one primitive. Buffers are numbered as their primitives are.
struct Lowering {
  const LoopProgram& program;
  const Primitive& node;
  Loop& loop;

  const Buffer& operand(size_t position) const { return program.buffers[node.operands[position]]; }

  Expr read(size_t position, std::vector<Expr> indices) const {
    return load(node.operands[position], operand(position).dtype, std::move(indices));
  }

  Expr read(size_t position) const { return read(position, variables(operand(position).shape.size())); }

  void operator()(const primitive::Argument& /*unused*/) const {}

  void operator()(const primitive::Generate& generate) const { loop.body = generate.element; }

  void operator()(const primitive::Map& map) const {
    std::vector<Expr> operands;
    operands.reserve(node.operands.size());
    for (size_t i = 0; i < node.operands.size(); ++i) operands.push_back(read(i));
    loop.body = operation(map.op, node.dtype, std::move(operands));
  }

  void operator()(const primitive::Remap& remap) const { loop.body = read(0, remap.source); }

  void operator()(const primitive::Gather& gather) const {
    std::vector<Expr> indices = variables(node.shape.size());
    indices[gather.dim] = read(1);
    loop.body = read(0, std::move(indices));
  }

  void operator()(const primitive::Reduce& reduce) const {
    loop.ranges = operand(0).shape;
    loop.body = read(0);
    loop.combine = reduce.combine;
    loop.reducedDepth = reduce.running ? 1 : loop.ranges.size() - node.shape.size();
    loop.running = reduce.running;
  }
};

}  // namespace

LoopProgram lower(const PrimitiveGraph& graph) {
  LoopProgram program{{}, {}, graph.outputs};
  for (const Primitive& node : graph.primitives) {
    Buffer buffer{node.dtype, {}, {}};
    for (const Size& size : node.shape) buffer.shape.push_back(size.expr());
    if (const auto* argument = std::get_if<primitive::Argument>(&node.kind)) {
      buffer.argument = argument->position;
    } else {
      program.loops.push_back({program.buffers.size(), buffer.shape, nullptr});
      std::visit(Lowering{program, node, program.loops.back()}, node.kind);
    }
    program.buffers.push_back(std::move(buffer));
  }
  return program;
}

}  // namespace tensift::compiler
