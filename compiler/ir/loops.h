#pragma once

#include <optional>
#include <vector>

#include "compiler/ir/primitives.h"
#include "compiler/ir/traversal.h"

// The loop IR.
namespace tensift::compiler {

// Dense and row-major. Until addresses are flattened a load has an index for each dimension, and then just one.
struct Buffer {
  DType dtype;
  Exprs shape;
  // The buffer whose memory it uses, which at first is itself.
  Id slot;
  // The caller's storage that it is. Compiled code never writes to one.
  std::optional<size_t> storage{};
  Form form = Form::Real;
};

struct Store {
  // A Load of the element to write.
  Expr place;
  Expr value;
  // To combine the value with what is there.
  std::optional<Op> combine{};
};

// One step of a program: a loop nest, or work that a library does.
struct Loop {
  enum class Kind {
    // Stores for each point of `outer`, in any order.
    Map,
    // The same, with Reduce expressions that run over `inner`.
    Reduce,
    // Stores for each point of `outer` and `inner`; a Reduce expression has run up to that point.
    Scan,
    // Stores to computed places, in order, over what an earlier loop has written.
    Scatter,
    // As the primitives, from `operands` to `results`.
    Sort,
    Call,
  };

  Kind kind;
  Exprs outer{};
  Exprs inner{};
  boost::container::small_vector<Store, 1> stores{};
  Ids operands{};
  Ids results{};
  int64_t number = 0;

  bool isNest() const { return kind < Kind::Sort; }
};

struct LoopProgram {
  std::vector<Buffer> buffers;
  std::vector<Loop> loops;
  Ids outputs;
};

// Replaces each expression of the loop's stores.
template <typename Rewrite>
void rewriteStores(Loop& loop, Rewrite&& rewrite) {
  for (Store& store : loop.stores) {
    store.place = rewrite(store.place);
    store.value = rewrite(store.value);
  }
}

// Each distinct one once. A store's place is no load, but its indices may have some.
Exprs loadsOf(const Loop& loop);
Exprs reductionsOf(const Loop& loop);
// Each buffer once.
Ids readsOf(const Loop& loop);
Ids writesOf(const Loop& loop);

// For each buffer, the position of the last loop that touches it: one past the end for an output.
std::vector<size_t> lastUses(const LoopProgram& program);

}  // namespace tensift::compiler
