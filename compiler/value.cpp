#include "compiler/value.h"

#include <algorithm>
#include <numeric>

#include "compiler/errors.h"

namespace tensift::compiler {
namespace {

Sizes broadcastShape(const std::vector<Value>& operands) {
  Sizes shape;
  for (const Value& operand : operands) {
    if (operand.rank() > std::ssize(shape)) shape.insert(shape.begin(), operand.rank() - shape.size(), 1);
    for (int64_t back = 1; back <= operand.rank(); ++back) {
      if (Size& extent = shape[shape.size() - back]; extent == 1) extent = operand.size(-back);
    }
  }
  return shape;
}

}  // namespace

Value::Value(PrimitiveGraph& graph, Primitive primitive) : graph_(&graph), id_(graph.primitives.size()) {
  graph.primitives.push_back(std::move(primitive));
}

Value Value::generate(Sizes shape, Expr element) const {
  const DType type = element->dtype;
  return {*graph_, {primitive::Generate{std::move(element)}, type, std::move(shape)}};
}

Value Value::number(double value) const {
  return generate({}, constant(dtype(), convert(realCell(value), DType::F64, dtype())));
}

Value Value::to(DType type) const {
  return type == dtype() ? *this : Value(*graph_, {primitive::Map{Op::Cast}, type, shape(), {id_}});
}

Value Value::remap(Sizes newShape, std::vector<Expr> source) const {
  require(std::ssize(source) == rank(), "a remap has an index for each dimension of its operand");
  return {*graph_, {primitive::Remap{std::move(source)}, dtype(), std::move(newShape), {id_}}};
}

Value Value::expand(const Sizes& newShape) const {
  if (newShape == shape()) return *this;
  const int64_t added = std::ssize(newShape) - rank();
  require(added >= 0, "broadcasting never removes a dimension");
  std::vector<Expr> source;
  for (int64_t d = 0; d < rank(); ++d) {
    const bool kept = size(d) == newShape[added + d];
    require(kept || size(d) == 1, "only an extent of 1 broadcasts");
    source.push_back(kept ? variable(added + d) : integer(0));
  }
  return remap(newShape, std::move(source));
}

Value Value::reshape(const Sizes& newShape) const {
  if (newShape == shape()) return *this;
  if (product(shape()) == 0) return generate(newShape, constant(dtype(), 0));
  Expr flat = integer(0);
  for (size_t d = 0; d < newShape.size(); ++d) flat = flat * newShape[d].expr() + variable(d);
  std::vector<Expr> source(rank());
  for (int64_t d = rank() - 1; d >= 0; --d) {
    source[d] = d == 0 ? flat : flat % size(d).expr();
    flat = flat / size(d).expr();
  }
  return remap(newShape, std::move(source));
}

Value Value::permute(const Shape& order) const {
  if (std::ranges::is_sorted(order)) return *this;
  Sizes newShape;
  std::vector<Expr> source(rank());
  for (int64_t d = 0; d < rank(); ++d) {
    newShape.push_back(size(order[d]));
    source[order[d]] = variable(d);
  }
  return remap(std::move(newShape), std::move(source));
}

Value Value::transpose(int64_t a, int64_t b) const {
  if (a == b) return *this;
  Shape order(rank());
  std::iota(order.begin(), order.end(), 0);
  std::swap(order[a], order[b]);
  return permute(order);
}

Value Value::unsqueeze(int64_t dim) const {
  Sizes newShape = shape();
  newShape.insert(newShape.begin() + dim, 1);
  std::vector<Expr> source = variables(rank() + 1);
  source.erase(source.begin() + dim);
  return remap(std::move(newShape), std::move(source));
}

Value Value::reindex(int64_t dim, const Size& extent, Expr index) const {
  Sizes newShape = shape();
  std::vector<Expr> source = variables(rank());
  newShape[dim] = extent;
  source[dim] = std::move(index);
  return remap(std::move(newShape), std::move(source));
}

Value Value::gather(int64_t dim, const Value& index) const {
  require(index.rank() == rank() && index.dtype() == DType::I64, "a gather's index is i64 and of its operand's rank");
  return {*graph_, {primitive::Gather{dim}, dtype(), index.shape(), {id_, index.id()}}};
}

Value Value::reduce(Op combine, const Shape& dims, bool keepDims) const {
  if (rank() == 0) return *this;
  Shape order;
  Sizes kept;
  for (int64_t d = 0; d < rank(); ++d) {
    if (std::ranges::count(dims, d) > 0) continue;
    order.push_back(d);
    kept.push_back(size(d));
  }
  Shape reduced = dims;
  std::ranges::sort(reduced);
  order.insert(order.end(), reduced.begin(), reduced.end());
  Value result(*graph_, {primitive::Reduce{combine, false}, dtype(), std::move(kept), {permute(order).id()}});
  if (keepDims) {
    for (const int64_t dim : reduced) result = result.unsqueeze(dim);
  }
  return result;
}

Value Value::scan(Op combine, int64_t dim) const {
  if (rank() == 0) return *this;
  const Value moved = transpose(dim, rank() - 1);
  return Value(*graph_, {primitive::Reduce{combine, true}, dtype(), moved.shape(), {moved.id()}})
      .transpose(dim, rank() - 1);
}

Value apply(Op op, const std::vector<Value>& operands) {
  const DType dtype = operands.back().dtype();
  Primitive map{primitive::Map{op}, op == Op::Equal || op == Op::Less ? DType::Bool : dtype, broadcastShape(operands)};
  for (const Value& operand : operands) {
    const bool isCondition = op == Op::Select && map.operands.empty();
    require(operand.dtype() == (isCondition ? DType::Bool : dtype), "the operands of a map have one dtype");
    map.operands.push_back(operand.expand(map.shape).id());
  }
  return {operands.front().graph(), std::move(map)};
}

}  // namespace tensift::compiler
