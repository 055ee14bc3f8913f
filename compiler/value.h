#pragma once

#include <vector>

#include "compiler/primitives.h"

// A small tensor language over the primitives, in which decompositions read like their formulas. It broadcasts, but
// never promotes: the operands of one operation have one dtype.
namespace tensift::compiler {

class Value {
 public:
  Value(PrimitiveGraph& graph, Primitive primitive);

  size_t id() const { return id_; }
  PrimitiveGraph& graph() const { return *graph_; }
  DType dtype() const { return graph_->primitives[id_].dtype; }
  const Sizes& shape() const { return graph_->primitives[id_].shape; }
  int64_t rank() const { return std::ssize(shape()); }
  const Size& size(int64_t dim) const { return shape().at(dim < 0 ? dim + rank() : dim); }

  // Other values of the same graph.
  Value generate(Sizes shape, Expr element) const;
  // A tensor of no dimensions with this one's dtype.
  Value number(double value) const;
  // The index along `dim`, in this one's shape.
  Value positions(int64_t dim) const { return generate(shape(), variable(dim)); }

  Value to(DType dtype) const;
  Value remap(Sizes shape, std::vector<Expr> source) const;
  Value expand(const Sizes& shape) const;
  Value reshape(const Sizes& shape) const;
  Value permute(const Shape& order) const;
  Value transpose(int64_t a, int64_t b) const;
  Value unsqueeze(int64_t dim) const;
  // Gives `dim` a new extent, read at `index`; the other dimensions stay.
  Value reindex(int64_t dim, const Size& extent, Expr index) const;
  Value gather(int64_t dim, const Value& index) const;
  Value reduce(Op combine, const Shape& dims, bool keepDims) const;
  Value scan(Op combine, int64_t dim) const;

 private:
  PrimitiveGraph* graph_;
  size_t id_;
};

Value apply(Op op, const std::vector<Value>& operands);

inline Value operator-(const Value& a) { return apply(Op::Neg, {a}); }
inline Value operator+(const Value& a, const Value& b) { return apply(Op::Add, {a, b}); }
inline Value operator-(const Value& a, const Value& b) { return apply(Op::Sub, {a, b}); }
inline Value operator*(const Value& a, const Value& b) { return apply(Op::Mul, {a, b}); }
inline Value operator/(const Value& a, const Value& b) { return apply(Op::Div, {a, b}); }
inline Value operator&(const Value& a, const Value& b) { return apply(Op::And, {a, b}); }
inline Value operator|(const Value& a, const Value& b) { return apply(Op::Or, {a, b}); }
inline Value operator<(const Value& a, const Value& b) { return apply(Op::Less, {a, b}); }
inline Value operator+(const Value& a, double b) { return a + a.number(b); }
inline Value operator*(const Value& a, double b) { return a * a.number(b); }
inline Value operator/(const Value& a, double b) { return a / a.number(b); }
inline Value operator<(const Value& a, double b) { return a < a.number(b); }
inline Value operator>(const Value& a, double b) { return a.number(b) < a; }
inline Value operator!(const Value& a) { return apply(Op::Equal, {a, a.number(0)}); }

inline Value equal(const Value& a, const Value& b) { return apply(Op::Equal, {a, b}); }
inline Value isNan(const Value& a) { return !equal(a, a); }
inline Value exp(const Value& a) { return apply(Op::Exp, {a}); }
inline Value log(const Value& a) { return apply(Op::Log, {a}); }
inline Value sqrt(const Value& a) { return apply(Op::Sqrt, {a}); }
inline Value maximum(const Value& a, const Value& b) { return apply(Op::Max, {a, b}); }
inline Value minimum(const Value& a, const Value& b) { return apply(Op::Min, {a, b}); }
inline Value where(const Value& mask, const Value& a, const Value& b) { return apply(Op::Select, {mask, a, b}); }

}  // namespace tensift::compiler
