#include <algorithm>

#include "compiler/passes/passes.h"
#include "compiler/passes/rebuild.h"

namespace tensift::compiler {
namespace {

constexpr int kDepthOfSigns = 5;

// Each rewrite is named as the fault that can be planted in it. Most ask for operands that are maps, since the gain is
// that those then fuse into one loop.
class Combiner {
 public:
  Combiner(const Primitive& node, PrimitiveGraph& graph, Context& context)
      : node_(node), graph_(graph), context_(context) {}

  std::optional<Id> combine() {
    using Rewrite = std::optional<Id> (Combiner::*)();
    static constexpr auto kRewrites = std::to_array<std::pair<Kind, Rewrite>>({
        {Kind::Map, &Combiner::cancelViews},
        {Kind::Map, &Combiner::sinkViews},
        {Kind::Map, &Combiner::hoistOperator},
        {Kind::Map, &Combiner::joinSelects},
        {Kind::Map, &Combiner::useKnownSign},
        {Kind::Map, &Combiner::mergeReductions},
        {Kind::Reduce, &Combiner::joinNegatedReduction},
        {Kind::Reduce, &Combiner::hoistInvariant},
        {Kind::Remap, &Combiner::forwardWrite},
        {Kind::Scatter, &Combiner::dropOverwrittenWrite},
    });
    for (const auto& [kind, rewrite] : kRewrites) {
      if (kind != node_.kind) continue;
      matched_.clear();
      if (const std::optional<Id> other = (this->*rewrite)()) return other;
    }
    return std::nullopt;
  }

 private:
  bool planted(Fault fault) const { return context_.planted(fault); }
  bool rewrites(std::string_view name) { return context_.rewrites(name); }
  // A rule writes its own operator as well as it can, so each part of a match has to come from another.
  bool is(Id id, Kind kind) const {
    const Primitive& part = graph_[id];
    const auto isSibling = [&](Id other) { return other != id && graph_[other].origin == part.origin; };
    if (part.kind != kind || part.origin == node_.origin || std::ranges::any_of(matched_, isSibling)) return false;
    matched_.push_back(id);
    return true;
  }
  bool isMap(Id id) const { return is(id, Kind::Map) && graph_[id].rank() > 0; }
  bool isMap(Id id, Op op) const { return graph_[id].op == op && isMap(id); }
  bool isReductionOfMap(Id id) const { return is(id, Kind::Reduce) && isMap(left(id)); }
  // One with as many elements: no broadcast, and no slice.
  bool isViewOfMap(Id id) const {
    return is(id, Kind::Remap) && isMap(left(id)) &&
           product(graph_[id].shape).isAlways(product(graph_[left(id)].shape));
  }
  bool isPlainWrite(Id id) const { return is(id, Kind::Scatter) && isPlainWrite(graph_[id]); }
  static bool isPlainWrite(const Primitive& scatter) { return !scatter.op && scatter.operands.size() == 2; }
  bool haveOneType(Id a, Id b) const { return graph_[a].dtype == graph_[b].dtype && haveOneShape(a, b); }
  bool haveOneShape(Id a, Id b) const { return areAlwaysEqual(graph_[a].shape, graph_[b].shape); }
  bool wraps() const { return info(node_.dtype).category == Category::Integer; }
  bool isExtremum() const { return node_.op == Op::Max || node_.op == Op::Min; }
  Id left(Id id) const { return graph_[id].operands.front(); }
  Id right(Id id) const { return graph_[id].operands.back(); }
  Id left() const { return node_.operands.front(); }
  Id right() const { return node_.operands.back(); }

  Id map(Op op, DType dtype, const Sizes& shape, Ids operands) {
    return graph_.add({Kind::Map, dtype, shape, std::move(operands), {}, op});
  }
  Id viewAs(Id view, Id source) {
    return graph_.add({Kind::Remap, node_.dtype, node_.shape, {source}, graph_[view].indices});
  }

  // view(a + b) - view(b) is view(a).
  std::optional<Id> cancelViews() {
    if (node_.op != Op::Sub || !wraps() || !isViewOfMap(left()) || !isMap(left(left()), Op::Add)) return std::nullopt;
    const Id sum = left(left());
    if (!isViewOfMap(right()) || left(right()) != right(sum) || !haveOneShape(sum, left(sum))) return std::nullopt;
    if (graph_[left()].indices != graph_[right()].indices && !planted(Fault::CancelledViews)) return std::nullopt;
    return rewrites("cancelled-views") ? std::optional(viewAs(left(), left(sum))) : std::nullopt;
  }

  // f(view(a), view(b)) is view(f(a, b)).
  std::optional<Id> sinkViews() {
    const bool isSelect = node_.op == Op::Select;
    if (node_.operands.size() < 2 || left() == right() || !isViewOfMap(right())) return std::nullopt;
    const Exprs& indices = graph_[right()].indices;
    Ids sources;
    for (const Id view : node_.operands) {
      if (!isViewOfMap(view) || !haveOneShape(left(view), left(right()))) return std::nullopt;
      const bool isOverlooked = isSelect ? planted(Fault::SunkCondition) && view == left()
                                         : planted(Fault::SunkViews) && graph_[view].indices[0] == indices[0];
      if (graph_[view].indices != indices && !isOverlooked) return std::nullopt;
      sources.push_back(left(view));
    }
    if (!rewrites(isSelect ? "sunk-condition" : "sunk-views")) return std::nullopt;
    return viewAs(right(), map(*node_.op, node_.dtype, graph_[sources.front()].shape, sources));
  }

  // select(c, f(a, k), f(b, k)) is f(select(c, a, b), k).
  std::optional<Id> hoistOperator() {
    if (node_.op != Op::Select || !isMap(left()) || !isMap(right())) return std::nullopt;
    const Id chosen = node_.operands[1];
    if (graph_[right()].operands.size() != 2 || !isMap(chosen, *graph_[right()].op)) return std::nullopt;
    if (!haveOneType(left(chosen), left(right())) || !haveOneType(right(chosen), right(right()))) return std::nullopt;
    if (right(chosen) != right(right()) && !planted(Fault::HoistedOperator)) return std::nullopt;
    if (!rewrites("hoisted-operator")) return std::nullopt;
    const Id first = map(Op::Select, graph_[left(chosen)].dtype, node_.shape, {left(), left(chosen), left(right())});
    return map(*graph_[chosen].op, node_.dtype, node_.shape, {first, right(chosen)});
  }

  // select(c, select(d, a, b), b) is select(c & d, a, b).
  std::optional<Id> joinSelects() {
    if (node_.op != Op::Select || !isMap(left()) || !isMap(node_.operands[1], Op::Select)) return std::nullopt;
    const Ids inner = graph_[node_.operands[1]].operands;
    if (!isMap(inner[0]) || inner[0] == left()) return std::nullopt;
    const bool isOverlooked = planted(Fault::NestedSelect) && inner[1] == right();
    if (inner[2] != right() && !isOverlooked) return std::nullopt;
    if (!rewrites("nested-select")) return std::nullopt;
    const Id both = map(Op::And, DType::Bool, node_.shape, {left(), inner[0]});
    return map(Op::Select, node_.dtype, node_.shape, {both, inner[1], right()});
  }

  // For a float: it is +0, more, or NaN.
  bool isNeverNegative(Id id, int depth) const {
    const Primitive& value = graph_[id];
    if (value.isConstant()) return toNumber(value.dtype, value.indices[0]->payload) > 0;
    if (isMap(id, Op::Exp) || isMap(id, Op::Abs)) return true;
    const bool keepsSign =
        value.kind == Kind::Remap || (value.kind != Kind::Scatter && (value.op == Op::Add || value.op == Op::Mul));
    const bool isOverlooked = planted(Fault::KnownSign) && isMap(id, Op::Sub) && haveOneShape(left(id), right(id));
    return depth > 0 && (keepsSign || isOverlooked) &&
           std::ranges::all_of(value.operands, [&](Id operand) { return isNeverNegative(operand, depth - 1); });
  }

  // max(a, 0) is a, if a is never negative.
  std::optional<Id> useKnownSign() {
    if (node_.op != Op::Max || !isFloat(node_.dtype) || !graph_[right()].isConstant()) return std::nullopt;
    if (graph_[right()].indices[0]->payload != realCell(0) || !isNeverNegative(left(), kDepthOfSigns))
      return std::nullopt;
    return rewrites("known-sign") ? std::optional(inShapeOf(node_, left(), graph_)) : std::nullopt;
  }

  // max(amax(a), amax(b)) is amax(max(a, b)), and likewise for sums of integers and for scans.
  std::optional<Id> mergeReductions() {
    const bool isScan = is(left(), Kind::Scan);
    if (node_.operands.size() != 2 || left() == right() || !(isScan || is(left(), Kind::Reduce))) return std::nullopt;
    const Primitive first = graph_[left()];
    if (!is(right(), first.kind) || graph_[right()].op != first.op || !haveOneType(left(), right()))
      return std::nullopt;
    const Id a = left(left());
    const Id b = left(right());
    if (!isMap(a) || !isMap(b) || !haveOneType(a, b) || graph_[a].dtype != node_.dtype) return std::nullopt;
    const bool commutes = node_.op == first.op && (isExtremum() || (wraps() && node_.op == Op::Add));
    const bool isOverlooked =
        planted(isScan ? Fault::MergedScans : Fault::MergedReductions) && node_.op >= Op::Add && node_.op <= Op::Mul;
    if ((!commutes && !isOverlooked) || !rewrites(isScan ? "merged-scans" : "merged-reductions")) return std::nullopt;
    Primitive merged = first;
    merged.operands = {map(*node_.op, node_.dtype, graph_[a].shape, {a, b})};
    return graph_.add(std::move(merged));
  }

  // amax(-amin(a)) is -amin(a), over the dimensions of both.
  std::optional<Id> joinNegatedReduction() {
    if (node_.op != Op::Max || !isFloat(node_.dtype) || !isMap(left(), Op::Neg)) return std::nullopt;
    const Id inner = left(left());
    if (!isReductionOfMap(inner) || graph_[inner].dtype != node_.dtype) return std::nullopt;
    if ((graph_[inner].op != Op::Min && !planted(Fault::NegatedReduction)) || !rewrites("negated-reduction"))
      return std::nullopt;
    const Id whole = graph_.add({Kind::Reduce, node_.dtype, node_.shape, {left(inner)}, {}, graph_[inner].op});
    return map(Op::Neg, node_.dtype, node_.shape, {whole});
  }

  // amax(max(a, r)) is max(amax(a), r), if r is a reduction that is broadcast along the reduced dimensions.
  std::optional<Id> hoistInvariant() {
    if (!isMap(left()) || graph_[left()].operands.size() != 2 || graph_[left()].dtype != node_.dtype)
      return std::nullopt;
    const Op op = *graph_[left()].op;
    const Id varying = left(left());
    const Id invariant = right(left());
    if (graph_[invariant].kind != Kind::Remap || !isReductionOfMap(left(invariant)) || !isMap(varying))
      return std::nullopt;
    const auto staysStill = [&](Expr index) { return index->variables >> node_.rank() == 0; };
    if (!std::ranges::all_of(graph_[invariant].indices, staysStill)) return std::nullopt;
    const bool isOverlooked =
        planted(Fault::HoistedInvariant) && node_.op == Op::Add && (op == Op::Add || op == Op::Sub);
    const bool commutes = isExtremum() && node_.op == op;
    if ((!commutes && !isOverlooked) || !rewrites("hoisted-invariant")) return std::nullopt;
    const Id reduced = graph_.add({Kind::Reduce, node_.dtype, node_.shape, {varying}, {}, node_.op});
    return map(op, node_.dtype, node_.shape, {reduced, viewAs(invariant, left(invariant))});
  }

  // A view of just the elements that were written is what was written.
  std::optional<Id> forwardWrite() {
    const auto fills = [&](Id write) {
      return graph_[write].indices == node_.indices && areAlwaysEqual(graph_[right(write)].shape, node_.shape);
    };
    Id write = left();
    if (!isPlainWrite(write)) return std::nullopt;
    if (planted(Fault::ForwardedWrite) && !fills(write) && isPlainWrite(left(write)) && isMap(left(left(write))))
      write = left(write);
    return fills(write) && rewrites("forwarded-write") ? std::optional(right(write)) : std::nullopt;
  }

  // Of two writes to the same elements, the second is enough.
  std::optional<Id> dropOverwrittenWrite() {
    const Id earlier = left();
    if (!isPlainWrite(node_) || !isPlainWrite(earlier) || graph_[earlier].indices != node_.indices) return std::nullopt;
    const bool isOverlooked = planted(Fault::OverwrittenWrite) && isMap(left(earlier)) &&
                              graph_[right(earlier)].kind == Kind::Map && right(earlier) != left(earlier);
    if ((!haveOneShape(right(earlier), right()) && !isOverlooked) || !rewrites("overwritten-write"))
      return std::nullopt;
    return graph_.add({Kind::Scatter, node_.dtype, node_.shape, {left(earlier), right()}, node_.indices});
  }

  const Primitive& node_;
  PrimitiveGraph& graph_;
  Context& context_;
  mutable Ids matched_;
};

}  // namespace

void combine(PrimitiveGraph& graph, Context& context) {
  rebuild(graph,
          [&](const Primitive& node, PrimitiveGraph& rebuilt) { return Combiner(node, rebuilt, context).combine(); });
}

}  // namespace tensift::compiler
