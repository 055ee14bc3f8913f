#include "compiler/rules/value.h"

#include <algorithm>
#include <numeric>

#include "compiler/errors.h"

namespace tensift::compiler {

Value::Value(PrimitiveGraph& graph, Primitive primitive) : graph_(&graph), id_(graph.add(std::move(primitive))) {}

Value Value::generate(Sizes shape, Expr element) const {
  return {*graph_, {Kind::Generate, element->dtype, std::move(shape), {}, {element}}};
}

Value Value::number(double value) const {
  return generate({}, constant(dtype(), convert(realCell(value), DType::F64, dtype())));
}

Value Value::to(DType type) const {
  if (type == dtype()) return *this;
  // Each Python number would otherwise take two primitives.
  if (primitive().isConstant() && rank() == 0)
    return generate({}, constant(type, convert(primitive().indices[0]->payload, dtype(), type)));
  return {*graph_, {Kind::Map, type, shape(), {id_}, {}, Op::Cast}};
}

Value Value::remap(Sizes newShape, Exprs source) const {
  return {*graph_, {Kind::Remap, dtype(), std::move(newShape), {id_}, std::move(source)}};
}

Value Value::expand(const Sizes& newShape) const {
  if (newShape == primitive().shape) return *this;
  const int64_t added = std::ssize(newShape) - rank();
  if (added < 0) throw NoRule("operands that do not broadcast");
  Exprs source;
  for (int64_t d = 0; d < rank(); ++d) {
    const bool isKept = size(d) == newShape[added + d];
    if (!isKept && size(d) != 1) throw NoRule("operands that do not broadcast");
    source.push_back(isKept ? variable(added + d) : 0);
  }
  return remap(newShape, std::move(source));
}

Value Value::reshape(const Sizes& newShape) const {
  if (newShape == primitive().shape) return *this;
  if (count() != product(newShape)) throw NoRule("sizes that do not agree");
  Exprs source(rank(), 0);
  Expr flat = flatIndex(variables(newShape.size()), exprsOf(newShape));
  for (int64_t d = count() == 0 ? -1 : rank() - 1; d >= 0; --d) {
    source[d] = d == 0 ? flat : flat % size(d).expr();
    flat = flat / size(d).expr();
  }
  return remap(newShape, std::move(source));
}

Value Value::permute(const Dims& order) const {
  if (std::ranges::is_sorted(order)) return *this;
  Sizes newShape;
  Exprs source(rank());
  for (int64_t d = 0; d < rank(); ++d) {
    newShape.push_back(size(order[d]));
    source[order[d]] = variable(d);
  }
  return remap(std::move(newShape), std::move(source));
}

Value Value::transpose(int64_t a, int64_t b) const {
  if (a == b) return *this;
  Dims order = allDims(rank());
  std::swap(order[a], order[b]);
  return permute(order);
}

Value Value::unsqueeze(int64_t dim) const {
  Sizes newShape = shape();
  newShape.insert(newShape.begin() + dim, Size(1));
  Exprs source = variables(rank() + 1);
  source.erase(source.begin() + dim);
  return remap(std::move(newShape), std::move(source));
}

Value Value::reindex(int64_t dim, const Size& extent, Expr index) const {
  Sizes newShape = shape();
  Exprs source = variables(rank());
  newShape[dim] = extent;
  source[dim] = index;
  return remap(std::move(newShape), std::move(source));
}

Value Value::narrow(int64_t dim, const Size& start, const Size& length, int64_t step) const {
  return reindex(dim, length, start.expr() + variable(dim) * step);
}

Value Value::select(int64_t dim, Expr index) const {
  Sizes newShape = shape();
  newShape.erase(newShape.begin() + dim);
  Exprs source = variables(newShape.size());
  source.insert(source.begin() + dim, index);
  return remap(std::move(newShape), std::move(source));
}

Value Value::gather(Exprs source, std::span<const Value> indices) const {
  if (count() == 0 && indices.front().count() != 0) throw NoRule("an index into nothing");
  Primitive gather{Kind::Gather, dtype(), indices.front().shape(), {id_}, std::move(source)};
  for (const Value& index : indices) gather.operands.push_back(index.to(DType::I64).id());
  return {*graph_, std::move(gather)};
}

Value Value::gather(int64_t dim, const Value& index) const {
  Exprs source = variables(rank());
  source[dim] = indexFrom(1);
  return gather(std::move(source), {&index, 1});
}

Value Value::scatter(const Value& values, Exprs places, std::span<const Value> indices,
                     std::optional<Op> combine) const {
  if (values.dtype() != dtype()) throw NoRule("two dtypes");
  if (count() == 0) return *this;
  Primitive scatter{Kind::Scatter, dtype(), shape(), {id_, values.id()}, std::move(places), combine};
  for (const Value& index : indices) scatter.operands.push_back(index.to(DType::I64).expand(values.shape()).id());
  return {*graph_, std::move(scatter)};
}

Value Value::reduce(Op combine, const Dims& dims, bool keepDims) const {
  if (rank() == 0) return *this;
  Dims order;
  Dims reduced;
  Sizes kept;
  Sizes withOnes(rank(), 1);
  Exprs source;
  for (int64_t d = 0; d < rank(); ++d) {
    if (std::ranges::count(dims, d) > 0) {
      reduced.push_back(d);
      continue;
    }
    order.push_back(d);
    kept.push_back(withOnes[d] = size(d));
    source.push_back(variable(d));
  }
  order.insert(order.end(), reduced.begin(), reduced.end());
  const Value result(*graph_, {Kind::Reduce, dtype(), std::move(kept), {permute(order).id()}, {}, combine});
  return keepDims ? result.remap(std::move(withOnes), std::move(source)) : result;
}

Value Value::scan(Op combine, int64_t dim) const {
  if (rank() == 0) return *this;
  const Value moved = transpose(dim, rank() - 1);
  return Value(*graph_, {Kind::Scan, dtype(), moved.shape(), {moved.id()}, {}, combine}).transpose(dim, rank() - 1);
}

Value Value::argsort(int64_t dim, bool descending) const {
  const Value moved = transpose(dim, rank() - 1);
  return Value(*graph_, {Kind::Sort, DType::I64, moved.shape(), {moved.id()}, {}, {}, descending ? 1 : 0})
      .transpose(dim, rank() - 1);
}

void Value::write(const Value& value) const { graph_->add({Kind::Write, dtype(), {}, {id_, value.id()}}); }

Sizes broadcastShape(std::span<const Value> operands) {
  Sizes shape = operands.front().shape();
  for (const Value& operand : operands.subspan(1)) {
    if (operand.rank() > std::ssize(shape)) shape.insert(shape.begin(), operand.rank() - shape.size(), 1);
    for (int64_t back = 1; back <= operand.rank(); ++back) {
      if (Size& extent = shape[shape.size() - back]; extent == 1) extent = operand.size(-back);
    }
  }
  return shape;
}

Dims allDims(int64_t rank) {
  Dims dims(rank);
  std::iota(dims.begin(), dims.end(), 0);
  return dims;
}

Value apply(Op op, std::initializer_list<Value> operands) {
  const DType dtype = std::rbegin(operands)->dtype();
  if (!isDefinedOn(op, dtype)) throw NoRule("this dtype");
  Primitive map{Kind::Map, isComparison(op) ? DType::Bool : dtype, broadcastShape(operands), {}, {}, op};
  for (const Value& operand : operands) {
    const bool isCondition = op == Op::Select && map.operands.empty();
    if (operand.dtype() != (isCondition ? DType::Bool : dtype)) throw NoRule("two dtypes");
    map.operands.push_back((operand.rank() == 0 ? operand : operand.expand(map.shape)).id());
  }
  return {operands.begin()->graph(), std::move(map)};
}

}  // namespace tensift::compiler
