#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "compiler/context.h"
#include "compiler/errors.h"
#include "compiler/rules/promotion.h"
#include "compiler/rules/scope.h"
#include "graph/ir/graph.h"

namespace tensift::compiler {

using Results = SmallVector<Value>;

// The arguments of one node. A rule takes them in the order of ATen's signature, each by position or by its keyword, so
// every accessor moves on to the next. A form that the rule does not expect throws NoRule.
class Call {
 public:
  Call(const Node& node, const Scope& scope, PrimitiveGraph& graph, const Context& context)
      : node_(node), scope_(scope), graph_(graph), context_(context) {}

  // The operator's, without the mark of an in-place form.
  std::string_view name() const;
  bool is(std::string_view op) const { return name() == op; }
  // The next argument, left where it is. Null when it is missing or none.
  const Arg* peek(std::string_view name) const { return Call(*this).take(name); }
  template <typename T>
  bool nextIs(std::string_view name) const {
    const Arg* arg = peek(name);
    return arg != nullptr && arg->is<T>();
  }
  // For an argument that changes no value.
  void skip(std::string_view name) { take(name); }

  Value tensor(std::string_view name = "self");
  std::optional<Value> optionalTensor(std::string_view name);
  Results tensors(std::string_view name = "tensors");
  std::vector<std::optional<Value>> optionalTensors(std::string_view name);
  std::optional<Value> out();
  Operand operand(std::string_view name);
  std::optional<Operand> optionalOperand(std::string_view name);
  int64_t integer(std::string_view name, std::optional<int64_t> fallback = {});
  // A single integer counts as a list of one, and a missing list as an empty one.
  Dims integers(std::string_view name);
  Sizes sizes(std::string_view name = "size");
  double real(std::string_view name, std::optional<double> fallback = {});
  bool flag(std::string_view name, bool fallback = false);
  std::string text(std::string_view name, std::string_view fallback);
  DType dtype(std::optional<DType> fallback = {});

  // A dimension of a tensor of that rank, counted from the front.
  int64_t dim(int64_t rank, std::string_view name = "dim", std::optional<int64_t> fallback = {});
  // Several of them; all when none is named.
  Dims dims(int64_t rank, std::string_view name = "dim");

  // For a foreach operator: the results of its plain twin on each item of the lists.
  Results itemByItem();

  Value generate(Sizes shape, Expr element) const;
  bool planted(Fault fault) const { return context_.planted(fault); }
  void checkAllTaken() const;

 private:
  const Arg* take(std::string_view name);
  template <typename T>
  T takeAs(std::string_view name, std::optional<T> fallback);
  [[noreturn]] static void refuse(std::string_view name);

  const Node& node_;
  const Scope& scope_;
  PrimitiveGraph& graph_;
  const Context& context_;
  // A bit for each argument.
  uint64_t taken_ = 0;
  size_t position_ = 0;
};

// Counts a dimension from the front. A tensor of no dimensions answers to 0 and -1.
int64_t fromFront(int64_t dim, int64_t rank);

// For the forms that eager accepts and a rule does not cover.
inline void declineIf(bool applies, const char* form) {
  if (applies) throw NoRule(form);
}

}  // namespace tensift::compiler
