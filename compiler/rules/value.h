#pragma once

#include "compiler/ir/primitives.h"

// A small tensor language over the primitives, in which decompositions read like their formulas. It broadcasts, but
// never promotes: the operands of one operation have one dtype.
namespace tensift::compiler {

using Dims = SmallVector<int64_t>;

class Value {
 public:
  Value(PrimitiveGraph& graph, Id id) : graph_(&graph), id_(id) {}
  Value(PrimitiveGraph& graph, Primitive primitive);

  Id id() const { return id_; }
  PrimitiveGraph& graph() const { return *graph_; }
  bool isReal() const { return primitive().form == Form::Real; }
  DType dtype() const { return primitive().dtype; }
  // Copies, because the graph moves as it grows.
  Sizes shape() const { return primitive().shape; }
  Size size(int64_t dim) const { return primitive().shape.at(dim < 0 ? dim + rank() : dim); }
  int64_t rank() const { return std::ssize(primitive().shape); }
  Size count() const { return product(primitive().shape); }

  // Other values of the same graph.
  Value generate(Sizes shape, Expr element) const;
  // A tensor of no dimensions with this one's dtype.
  Value number(double value) const;
  Value number(const Size& value) const { return generate({}, cast(value.expr(), dtype())); }
  // The index along `dim`, in this one's shape.
  Value positions(int64_t dim) const { return generate(shape(), variable(dim)); }

  Value to(DType dtype) const;
  Value remap(Sizes shape, Exprs source) const;
  Value expand(const Sizes& shape) const;
  Value reshape(const Sizes& shape) const;
  Value flattened() const { return reshape({count()}); }
  Value permute(const Dims& order) const;
  Value transpose(int64_t a, int64_t b) const;
  Value unsqueeze(int64_t dim) const;
  // With leading dimensions of 1.
  Value withRank(int64_t least) const { return rank() >= least ? *this : unsqueeze(0).withRank(least); }
  // Gives `dim` a new extent, read at `index`; the other dimensions stay.
  Value reindex(int64_t dim, const Size& extent, Expr index) const;
  Value narrow(int64_t dim, const Size& start, const Size& length, int64_t step = 1) const;
  Value select(int64_t dim, Expr index) const;
  // In the shape of the index tensors, which `source` loads from as operands 1, 2, ...
  Value gather(Exprs source, std::span<const Value> indices) const;
  Value gather(int64_t dim, const Value& index) const;
  // The index tensors have the shape of `values`, and are operands 2, 3, ...
  Value scatter(const Value& values, Exprs places, std::span<const Value> indices = {},
                std::optional<Op> combine = {}) const;
  Value reduce(Op combine, const Dims& dims, bool keepDims) const;
  Value scan(Op combine, int64_t dim) const;
  Value argsort(int64_t dim, bool descending) const;

  Value clone() const { return like(Kind::Clone); }
  void write(const Value& value) const;

 private:
  const Primitive& primitive() const { return (*graph_)[id_]; }
  Value like(Kind kind) const { return {*graph_, {kind, dtype(), shape(), {id_}}}; }

  PrimitiveGraph* graph_;
  Id id_;
};

Sizes broadcastShape(std::span<const Value> operands);
Dims allDims(int64_t rank);

Value apply(Op op, std::initializer_list<Value> operands);

inline Value operator-(const Value& a) { return apply(Op::Neg, {a}); }
inline Value operator+(const Value& a, const Value& b) { return apply(Op::Add, {a, b}); }
inline Value operator-(const Value& a, const Value& b) { return apply(Op::Sub, {a, b}); }
inline Value operator*(const Value& a, const Value& b) { return apply(Op::Mul, {a, b}); }
inline Value operator/(const Value& a, const Value& b) { return apply(Op::Div, {a, b}); }
inline Value operator&(const Value& a, const Value& b) { return apply(Op::And, {a, b}); }
inline Value operator|(const Value& a, const Value& b) { return apply(Op::Or, {a, b}); }
inline Value operator^(const Value& a, const Value& b) { return apply(Op::Xor, {a, b}); }
inline Value operator<(const Value& a, const Value& b) { return apply(Op::Less, {a, b}); }
inline Value operator+(const Value& a, double b) { return a + a.number(b); }
inline Value operator-(const Value& a, double b) { return a - a.number(b); }
inline Value operator*(const Value& a, double b) { return a * a.number(b); }
inline Value operator/(const Value& a, double b) { return a / a.number(b); }
inline Value operator-(double a, const Value& b) { return b.number(a) - b; }
inline Value operator/(double a, const Value& b) { return b.number(a) / b; }
inline Value operator<(const Value& a, double b) { return a < a.number(b); }
inline Value operator>(const Value& a, double b) { return a.number(b) < a; }
inline Value operator!(const Value& a) { return apply(Op::Equal, {a, a.number(0)}); }

inline Value equal(const Value& a, const Value& b) { return apply(Op::Equal, {a, b}); }
inline Value equal(const Value& a, double b) { return equal(a, a.number(b)); }
inline Value atMost(const Value& a, const Value& b) { return (a < b) | equal(a, b); }
inline Value isNan(const Value& a) { return !equal(a, a); }
inline Value abs(const Value& a) { return apply(Op::Abs, {a}); }
inline Value exp(const Value& a) { return apply(Op::Exp, {a}); }
inline Value log(const Value& a) { return apply(Op::Log, {a}); }
inline Value log1p(const Value& a) { return apply(Op::Log1p, {a}); }
inline Value sqrt(const Value& a) { return apply(Op::Sqrt, {a}); }
inline Value maximum(const Value& a, const Value& b) { return apply(Op::Max, {a, b}); }
inline Value minimum(const Value& a, const Value& b) { return apply(Op::Min, {a, b}); }
inline Value where(const Value& mask, const Value& a, const Value& b) { return apply(Op::Select, {mask, a, b}); }
inline Value where(const Value& mask, double a, const Value& b) { return where(mask, b.number(a), b); }
// An integer is as little infinite as it is a NaN.
inline Value isInfinite(const Value& a) { return isFloat(a.dtype()) ? equal(abs(a), INFINITY) : isNan(a); }

}  // namespace tensift::compiler
