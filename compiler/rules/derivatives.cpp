#include "compiler/rules/derivatives.h"

#include <numbers>

#include "compiler/rules/pointwise.h"

namespace tensift::compiler {
namespace {

using std::numbers::ln2;

// The slope of a function of one operand.
std::optional<Value> slopeOf(Op op, const Derivation& step) {
  const auto x = [&] { return widened(step.operand(0)); };
  const auto y = [&] { return widened(step.result()); };
  const auto squared = [](V value) { return value * value; };
  const auto bell = [&] { return exp(-squared(x())) * (2 * std::numbers::inv_sqrtpi); };
  switch (op) {
    case Op::Floor:
    case Op::Ceil:
    case Op::Trunc:
    case Op::Round: return std::nullopt;
    case Op::Abs: return signOf(x());
    case Op::Sqrt: return 0.5 / y();
    case Op::Exp: return y();
    case Op::Exp2: return y() * ln2;
    case Op::Expm1: return exp(x());
    case Op::Log: return 1 / x();
    case Op::Log2: return (1 / ln2) / x();
    case Op::Log10: return (1 / std::numbers::ln10) / x();
    case Op::Log1p: return 1 / (x() + 1);
    case Op::Sin: return unary<Op::Cos>(x());
    case Op::Cos: return -unary<Op::Sin>(x());
    case Op::Tan: return squared(y()) + 1;
    case Op::Asin: return 1 / sqrt(1 - squared(x()));
    case Op::Acos: return -1 / sqrt(1 - squared(x()));
    case Op::Atan: return 1 / (squared(x()) + 1);
    case Op::Sinh: return unary<Op::Cosh>(x());
    case Op::Cosh: return unary<Op::Sinh>(x());
    case Op::Tanh: return 1 - squared(y());
    case Op::Asinh: return 1 / sqrt(squared(x()) + 1);
    case Op::Acosh: return 1 / sqrt(squared(x()) - 1);
    case Op::Atanh: return 1 / (1 - squared(x()));
    case Op::Erf: return bell();
    case Op::Erfc: return -bell();
    default: throw NoRule(std::string(nameOf(op)));
  }
}

std::optional<Value> throughMap(const Derivation& step, size_t position) {
  const Value g = step.gradient;
  const bool isFirst = position == 0;
  const auto own = [&] { return widened(step.operand(position)); };
  const auto other = [&] { return widened(step.operand(1 - position)); };
  const auto y = [&] { return widened(step.result()); };
  switch (const Op op = *step.node.op) {
    case Op::Cast:
    case Op::Add: return g;
    case Op::Neg: return -g;
    case Op::Sub: return isFirst ? g : -g;
    case Op::Mul: return g * other();
    case Op::Div: return isFirst ? g / other() : -g * (y() / own());
    case Op::Mod: return isFirst ? g : -g * unary<Op::Round>((other() - y()) / own());
    case Op::Pow:
      if (!isFirst) return g * y() * log(other());
      return where(equal(other(), 0), 0, g * other() * binary<Op::Pow>(own(), other() - 1));
    case Op::Max: return where(own() < other(), 0, where(equal(own(), other()), g * 0.5, g));
    case Op::Min: return where(other() < own(), 0, where(equal(own(), other()), g * 0.5, g));
    case Op::Select: return where(position == 1 ? !step.operand(0) : step.operand(0), 0, g);
    case Op::Atan2: return (isFirst ? g : -g) * other() / (own() * own() + other() * other());
    case Op::Hypot: return g * own() / y();
    case Op::CopySign: return isFirst ? std::optional(g * signOf(own()) * signOf(y())) : std::nullopt;
    default: {
      const std::optional<Value> slope = slopeOf(op, step);
      return slope ? std::optional(g * *slope) : std::nullopt;
    }
  }
}

// A gather's index tensors are its operands from 1 on, and a scatter's from 2 on.
Exprs withIndexOperandsMoved(Exprs indices, int64_t by) {
  for (Expr& index : indices) {
    if (index->op == Op::Load) index = indexFrom(index->payload + by);
  }
  return indices;
}

std::vector<Value> operandsFrom(size_t first, const Derivation& step) {
  std::vector<Value> values;
  for (size_t position = first; position < step.node.operands.size(); ++position)
    values.push_back(step.operand(position));
  return values;
}

Sizes shapeOfOperand(const Derivation& step, size_t position) {
  return step.gradient.graph()[step.node.operands[position]].shape;
}

// In 64 bits, as a reduction would: a scatter rounds after each of the many terms of a broadcast operand.
Value throughGather(const Derivation& step) {
  const Value terms = step.gradient.to(DType::F64);
  const Value zeros = terms.number(0).expand(shapeOfOperand(step, 0));
  return zeros.scatter(terms, withIndexOperandsMoved(step.node.indices, 1), operandsFrom(1, step), Op::Add);
}

Value throughScatter(const Derivation& step, size_t position) {
  declineIf(step.node.op && step.node.op != Op::Add, "a scatter that does not add");
  const Value g = step.gradient;
  const std::vector<Value> indices = operandsFrom(2, step);
  const Sizes written = shapeOfOperand(step, 1);
  if (position == 0) return step.node.op ? g : g.scatter(g.number(0).expand(written), step.node.indices, indices);
  return indices.empty() ? g.remap(written, step.node.indices)
                         : g.gather(withIndexOperandsMoved(step.node.indices, -1), indices);
}

// The result of a reduction, for each of its terms.
Value spread(V reduced, const Sizes& terms) { return reduced.remap(terms, variables(reduced.rank())); }

// For each term of a maximum or a minimum, 1 if it is the result; and for each result, how many are.
std::pair<Value, Value> winners(V terms, V result) {
  const Value wins = equal(terms, spread(result, terms.shape())).to(computeType(terms.dtype()));
  const Dims all = allDims(terms.rank());
  return {wins, wins.reduce(Op::Add, {all.begin() + result.rank(), all.end()}, false)};
}

Value throughReduce(const Derivation& step) {
  const Sizes terms = shapeOfOperand(step, 0);
  if (step.node.op == Op::Add) return spread(step.gradient, terms);
  if (step.node.op == Op::Mul) return spread(step.gradient * widened(step.result()), terms) / widened(step.operand(0));
  const auto [wins, count] = winners(step.operand(0), step.result());
  return wins * spread(step.gradient / count, terms);
}

Value throughScan(const Derivation& step) {
  const int64_t last = step.gradient.rank() - 1;
  const auto reversed = [&](V x) { return x.narrow(last, x.size(last) - 1, x.size(last), -1); };
  const auto sumsFromEnd = [&](V x) { return reversed(reversed(x).scan(Op::Add, last)); };
  if (step.node.op == Op::Add) return sumsFromEnd(step.gradient);
  declineIf(step.node.op != Op::Mul, "a running extreme");
  return sumsFromEnd(step.gradient * widened(step.result())) / widened(step.operand(0));
}

// For each element of a scatter's result, how many values go there.
Value writesTo(PrimitiveGraph& graph, const Primitive& scatter) {
  const Value values(graph, scatter.operands[1]);
  std::vector<Value> indices;
  for (size_t i = 2; i < scatter.operands.size(); ++i) indices.emplace_back(graph, scatter.operands[i]);
  return values.generate(scatter.shape, 0)
      .scatter(values.generate(values.shape(), 1), scatter.indices, indices, Op::Add);
}

}  // namespace

std::optional<Value> gradientOf(const Derivation& step, size_t position) {
  switch (step.node.kind) {
    case Kind::Map: return throughMap(step, position);
    case Kind::Remap:
    case Kind::Gather: return throughGather(step);
    case Kind::Scatter: return throughScatter(step, position);
    case Kind::Reduce: return throughReduce(step);
    case Kind::Scan: return throughScan(step);
    default: throw NoRule("an opaque call");
  }
}

std::optional<Value> kinksOf(PrimitiveGraph& graph, Id id) {
  const Primitive node = graph[id];
  if (node.kind == Kind::Scatter) return node.op ? std::nullopt : std::optional(writesTo(graph, node) > 1);
  if (!node.op || node.kind > Kind::Reduce) return std::nullopt;
  const Value a(graph, node.operands.front());
  const Value b(graph, node.operands.back());
  const bool isExtreme = node.op == Op::Max || node.op == Op::Min;
  if (node.kind == Kind::Reduce) return isExtreme ? std::optional(winners(a, {graph, id}).second > 1) : std::nullopt;
  if (node.op == Op::Abs || node.op == Op::CopySign) return equal(a, 0);
  if (node.op == Op::Mod) return equal(Value(graph, id), 0);
  // A value is compared with itself to tell a NaN.
  if (isExtreme || (isComparison(*node.op) && a.id() != b.id())) return equal(a, b);
  return std::nullopt;
}

}  // namespace tensift::compiler
