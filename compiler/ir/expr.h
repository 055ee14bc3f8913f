#pragma once

#include <boost/container/small_vector.hpp>
#include <memory>
#include <span>

#include "compiler/ir/scalar.h"

namespace tensift::compiler {

template <typename T>
using SmallVector = boost::container::small_vector<T, 5>;

struct ExprNode;

// An immutable scalar expression. Sizes, indices and the bodies of loops are all of this one type. Equal expressions
// are one node, so comparing them is comparing pointers.
class Expr {
 public:
  Expr() = default;
  explicit Expr(const ExprNode* node) : node_(node) {}
  // An index.
  Expr(int64_t value);

  const ExprNode* operator->() const { return node_; }
  Expr operator[](size_t operand) const;
  explicit operator bool() const { return node_ != nullptr; }
  friend bool operator==(Expr a, Expr b) { return a.node_ == b.node_; }

 private:
  const ExprNode* node_ = nullptr;
};

using Exprs = SmallVector<Expr>;

struct ExprNode {
  Op op;
  DType dtype;
  // The number of a Constant; which symbol, variable or buffer for the other leaves; the Op that a Reduce combines by.
  Cell payload;
  // For a Load, its indices.
  std::span<const Expr> operands;
  // Its number in the pool.
  uint32_t id = 0;
  // The operations in it, counted as in a tree.
  int32_t weight = 1;
  // Bit k is set if variable k occurs.
  uint64_t variables = 0;
  bool hasLoad = false;
  bool hasReduce = false;
  // Plain arithmetic on sizes and loop variables.
  bool isIndex = false;

  bool isConstant() const { return op == Op::Constant; }
  Op combine() const { return static_cast<Op>(payload); }
};

inline Expr Expr::operator[](size_t operand) const { return node_->operands[operand]; }

// Owns expressions. They are made in the pool that was last entered on this thread.
class ExprPool {
 public:
  ExprPool();
  ExprPool(const ExprPool&) = delete;
  ExprPool& operator=(const ExprPool&) = delete;
  ~ExprPool();

  void enter();
  struct State;

 private:
  std::unique_ptr<State> state_;
};

// A loop's outer variables are numbered from 0, and its inner ones from here.
constexpr int64_t kFirstInner = 32;

Expr constant(DType dtype, Cell value);
Expr symbol(int64_t id);
Expr variable(int64_t number);
Exprs variables(size_t count, int64_t first = 0);
Expr load(int64_t buffer, DType dtype, const Exprs& indices);
Expr reduction(Op combine, Expr operand);
Expr cast(Expr operand, DType dtype);
// Works out arithmetic on constant indices, and adding 0 to one or multiplying it by 1.
Expr operation(Op op, Expr a, Expr b = {});
Expr select(Expr condition, Expr a, Expr b);
// The same node on other operands.
Expr withOperands(Expr expr, const Exprs& operands);

inline Expr operator+(Expr a, Expr b) { return operation(Op::Add, a, b); }
inline Expr operator-(Expr a, Expr b) { return operation(Op::Sub, a, b); }
inline Expr operator*(Expr a, Expr b) { return operation(Op::Mul, a, b); }
inline Expr operator/(Expr a, Expr b) { return operation(Op::Div, a, b); }
inline Expr operator%(Expr a, Expr b) { return operation(Op::Mod, a, b); }
inline Expr clamped(Expr index, Expr extent) { return operation(Op::Min, operation(Op::Max, index, 0), extent - 1); }

// The position of an element in a dense row-major array.
Expr flatIndex(const Exprs& indices, const Exprs& extents);
Expr product(const Exprs& extents);

// The value of an expression over constants and symbols alone.
int64_t evaluateSize(Expr expr, std::span<const int64_t> symbols);

}  // namespace tensift::compiler
