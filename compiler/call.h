#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "compiler/faults.h"
#include "compiler/promotion.h"
#include "graph/graph.h"

namespace tensift::compiler {

using Scope = std::map<std::string, Value>;

// The arguments of one node. A decomposition takes them in the order of ATen's signature, each by position or by its
// keyword, so every accessor moves on to the next. A form that the decomposition does not expect is declined.
class Call {
 public:
  Call(const Node& node, const Scope& scope, PrimitiveGraph& graph, const FaultSet& faults)
      : node_(node), scope_(scope), graph_(graph), faults_(faults), taken_(node.args.size()) {}

  Value tensor(std::string_view name = "self");
  std::optional<Value> optionalTensor(std::string_view name);
  std::vector<Value> tensors(std::string_view name);
  Operand operand(std::string_view name);
  std::optional<Operand> optionalOperand(std::string_view name);
  int64_t integer(std::string_view name, std::optional<int64_t> fallback = {});
  // A single integer counts as a list of one, and a missing list as an empty one.
  Shape integers(std::string_view name);
  double real(std::string_view name, double fallback);
  bool flag(std::string_view name, bool fallback = false);
  std::string text(std::string_view name, std::string_view fallback);
  DType dtype(std::string_view name, std::optional<DType> fallback = {});

  // A dimension of a tensor of that rank, counted from the front.
  int64_t dim(int64_t rank, std::string_view name = "dim", std::optional<int64_t> fallback = {});
  // Several of them; all when none is named.
  Shape dims(int64_t rank, std::string_view name = "dim");

  bool planted(Fault fault) const { return faults_.has(fault); }
  [[noreturn]] void decline(std::string_view what) const;
  void declineUntakenArguments() const;

 private:
  // Null when the argument is missing or none.
  const Arg* take(std::string_view name);
  template <typename T>
  T takeAs(std::string_view name, std::optional<T> fallback);
  [[noreturn]] void declineArgument(std::string_view name) const;

  const Node& node_;
  const Scope& scope_;
  PrimitiveGraph& graph_;
  const FaultSet& faults_;
  std::vector<bool> taken_;
  size_t position_ = 0;
};

// Counts a dimension from the front. A tensor of no dimensions answers to 0 and -1.
inline int64_t fromFront(int64_t dim, int64_t rank) { return dim < 0 ? dim + std::max<int64_t>(rank, 1) : dim; }

}  // namespace tensift::compiler
