#include <algorithm>

#include "compiler/passes/passes.h"
#include "compiler/passes/rebuild.h"

namespace tensift::compiler {
namespace {

constexpr Id kNone = -1;

// The indices that undo these, if they only put the dimensions in another order.
std::optional<Exprs> inversePermutation(const Exprs& indices, const Sizes& from, const Sizes& to) {
  if (from.size() != to.size()) return std::nullopt;
  Exprs inverse(to.size());
  for (size_t d = 0; d < indices.size(); ++d) {
    if (indices[d]->op != Op::Variable) return std::nullopt;
    const Cell moved = indices[d]->payload;
    if (inverse[moved] || !from[d].isAlways(to[moved])) return std::nullopt;
    inverse[moved] = variable(d);
  }
  return inverse;
}

class Functionalizer {
 public:
  Functionalizer(const PrimitiveGraph& graph, Context& context)
      : old_(graph),
        context_(context),
        states_(graph.size()),
        hasWrites_(std::ranges::count(graph.primitives, Kind::Write, &Primitive::kind) > 0) {
    new_.primitives.reserve(graph.size());
  }

  PrimitiveGraph run() {
    for (Id id = 0; id < old_.size(); ++id) {
      const Primitive& node = old_[id];
      new_.origin = node.origin;
      State& state = states_[id];
      state.base = hasWrites_ && node.kind == Kind::Remap && !standsAlone(id) ? states_[node.operands[0]].base : id;
      if (state.base != id) continue;
      if (node.form == Form::Sparse && context_.planted(Fault::SparseEscape)) continue;
      if (node.kind == Kind::Write) {
        write(node);
      } else if (node.kind != Kind::Clone || !defers(id)) {
        state.current = node.kind == Kind::Clone ? read(node.operands[0]) : copy(node);
      }
    }
    for (const Id output : old_.outputs) new_.outputs.push_back(read(output));
    return std::move(new_);
  }

 private:
  struct State {
    Id base = kNone;
    // Its latest value in the new graph.
    Id current = kNone;
    // For a base the writes so far, and for a view those that `current` has seen.
    int version = 0;
    bool isDeferred = false;
  };

  // An input that nothing else shares memory with can be a base itself, whatever its strides.
  bool standsAlone(Id view) {
    const Id storage = old_[view].operands[0];
    if (old_[storage].kind != Kind::Storage) return false;
    const auto sharesIt = [&](const Primitive& other) {
      return &other != &old_[view] && other.operands == Ids{storage};
    };
    const auto end = context_.planted(Fault::AliasedInputs) && view == storage + 1 ? old_.primitives.begin() + view
                                                                                   : old_.primitives.end();
    return std::none_of(old_.primitives.begin(), end, sharesIt) && context_.rewrites("separate-input");
  }

  // A copy of an input need not be taken before it is read, while neither of the two is written.
  bool defers(Id clone) {
    const Id storage = old_.baseOf(old_[clone].operands[0]);
    if (old_[storage].kind != Kind::Storage) return false;
    const auto changesEither = [&](const Primitive& later) {
      if (later.kind != Kind::Write) return false;
      const Id base = old_.baseOf(later.operands[0]);
      return base == clone || (base == storage && !context_.planted(Fault::DeferredCopy));
    };
    states_[clone].isDeferred = std::none_of(old_.primitives.begin() + clone, old_.primitives.end(), changesEither) &&
                                context_.rewrites("defer-copy");
    return states_[clone].isDeferred;
  }

  Id copy(Primitive node) {
    for (Id& operand : node.operands) operand = read(operand);
    return new_.add(std::move(node));
  }

  Id read(Id id) {
    State& state = states_[id];
    if (state.isDeferred && state.current == kNone) state.current = read(old_[id].operands[0]);
    if (state.base == id) {
      require(state.current != kNone, "every value has a functional version");
      return state.current;
    }
    const int version = states_[context_.planted(Fault::StaleView) ? old_[id].operands[0] : state.base].version;
    if (state.current != kNone && state.version == version && context_.rewrites("reuse-view")) return state.current;
    state.current = copy(old_[id]);
    state.version = states_[state.base].version;
    return state.current;
  }

  void write(const Primitive& node) {
    const Id destination = node.operands[0];
    const Id base = states_[destination].base;
    const Id value = read(node.operands[1]);
    Exprs indices = variables(old_[destination].rank());
    for (Id view = destination; view != base; view = old_[view].operands[0])
      indices = composed(old_[view].indices, indices);

    const Primitive& whole = old_[base];
    State& state = states_[base];
    ++state.version;
    const std::optional<Exprs> inverse = inversePermutation(indices, whole.shape, old_[destination].shape);
    if (destination == base) {
      state.current = value;
    } else if (inverse && context_.rewrites("undo-permutation")) {
      if (*inverse != variables(whole.rank()) && context_.planted(Fault::LeftoverCopy)) copy(node);
      state.current = new_.add({Kind::Remap, whole.dtype, whole.shape, {value}, *inverse});
    } else {
      state.current = new_.add({Kind::Scatter, whole.dtype, whole.shape, {state.current, value}, indices});
    }
  }

  const PrimitiveGraph& old_;
  Context& context_;
  PrimitiveGraph new_;
  std::vector<State> states_;
  // Without any, a view is a value like another.
  bool hasWrites_;
};

}  // namespace

void functionalize(PrimitiveGraph& graph, Context& context) { graph = Functionalizer(graph, context).run(); }

}  // namespace tensift::compiler
