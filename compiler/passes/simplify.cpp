#include <algorithm>

#include "compiler/passes/passes.h"
#include "compiler/passes/rebuild.h"

namespace tensift::compiler {
namespace {

constexpr int32_t kMaxComposedWeight = 64;

// Whether every number of one type is also one of the other.
bool fitsInto(DType from, DType to, const Context& context) {
  const DTypeInfo& small = info(from);
  const DTypeInfo& large = info(to);
  if (isFloat(from))
    return isFloat(to) && small.precision <= large.precision && small.bits < large.bits &&
           small.minExponent >= large.minExponent && large.bits > 8;
  if (isFloat(to)) return small.bits <= large.precision;
  if (context.planted(Fault::CastChain) && to != DType::Bool) return small.bits <= large.bits;
  return large.lowest <= small.lowest && small.highest <= large.highest;
}

class Simplifier {
 public:
  Simplifier(const Primitive& node, PrimitiveGraph& graph, Context& context)
      : node_(node), graph_(graph), context_(context) {}

  std::optional<Id> simplify() {
    if (node_.kind == Kind::Remap) return simplifyView();
    if (node_.kind != Kind::Map) return std::nullopt;
    if (node_.op == Op::Cast) return simplifyCast();
    return node_.op == Op::Select ? simplifySelect() : simplifyArithmetic();
  }

 private:
  bool rewrites(std::string_view name) { return context_.rewrites(name); }
  bool is(Id id, Op op) const { return graph_[id].kind == Kind::Map && graph_[id].op == op; }
  bool is(Id id, double number) const {
    const Primitive& node = graph_[id];
    return node.isConstant() && realCell(toNumber(node.dtype, node.indices[0]->payload)) == realCell(number);
  }
  Id left(Id id) const { return graph_[id].operands.front(); }
  Id right(Id id) const { return graph_[id].operands.back(); }
  Id just(Id operand) { return inShapeOf(node_, operand, graph_); }
  Id map(Op op, Ids operands) { return graph_.add({Kind::Map, node_.dtype, node_.shape, std::move(operands), {}, op}); }
  Id zero() { return graph_.add({Kind::Generate, node_.dtype, node_.shape, {}, {constant(node_.dtype, 0)}}); }

  std::optional<Id> simplifyView() {
    const Id operand = node_.operands[0];
    const auto changesNothing = [&](const Exprs& indices, Id source, bool checksShape) {
      return indices == variables(node_.rank()) && (!checksShape || areAlwaysEqual(graph_[source].shape, node_.shape));
    };
    if (changesNothing(node_.indices, operand, true) && rewrites("idle-view")) return operand;
    if (graph_[operand].kind != Kind::Remap) return std::nullopt;
    const Id source = left(operand);
    const Exprs indices = composed(graph_[operand].indices, node_.indices);
    const bool checksShape = !context_.planted(Fault::IdentityView) || graph_[source].kind == Kind::Storage;
    if (changesNothing(indices, source, checksShape) && rewrites("undone-view")) return source;
    const bool isLight = std::ranges::all_of(indices, [](Expr index) { return index->weight <= kMaxComposedWeight; });
    if (isLight && rewrites("view-of-view"))
      return graph_.add({Kind::Remap, node_.dtype, node_.shape, {source}, indices});
    return std::nullopt;
  }

  std::optional<Id> simplifyCast() {
    const Id operand = node_.operands[0];
    if (!is(operand, Op::Cast)) return std::nullopt;
    const Id source = left(operand);
    if (!fitsInto(graph_[source].dtype, graph_[operand].dtype, context_) || !rewrites("cast-of-cast"))
      return std::nullopt;
    return graph_[source].dtype == node_.dtype ? just(source) : map(Op::Cast, {source});
  }

  std::optional<Id> simplifySelect() {
    const Id condition = node_.operands[0];
    const Id a = node_.operands[1];
    const Id b = node_.operands[2];
    if (a == b && rewrites("select-of-equals")) return just(a);
    if (is(condition, Op::Equal) && graph_[left(condition)].dtype == DType::Bool && is(right(condition), 0.0) &&
        rewrites("select-of-not")) {
      return map(Op::Select, {left(condition), b, a});
    }
    if (is(b, Op::Select) && left(b) == condition && rewrites("select-twice"))
      return map(Op::Select, {condition, a, right(b)});
    return std::nullopt;
  }

  std::optional<Id> simplifyArithmetic() {
    using enum Op;
    const Op op = *node_.op;
    const Id a = node_.operands.front();
    const Id b = node_.operands.back();
    const DType dtype = graph_[a].dtype;
    // Arithmetic that wraps around has all the laws that floats and booleans lack.
    const bool wraps = info(dtype).category == Category::Integer;
    const bool isSum = is(a, Add) || (is(a, Sub) && context_.planted(Fault::CancelledOperand));

    if (op == Add && is(b, isFloat(dtype) ? -0.0 : 0.0) && rewrites("plus-zero")) return just(a);
    if (op == Sub && is(b, 0.0) && rewrites("minus-zero")) return just(a);
    if ((op == Mul || op == Div || op == Pow) && is(b, 1.0) && rewrites("times-one")) return just(a);
    if (op == Mul && is(b, 0.0) && (wraps || context_.planted(Fault::TimesZero)) && rewrites("times-zero"))
      return zero();
    if (op == Mul && is(b, -1.0) && rewrites("times-minus-one")) return map(Neg, {a});
    if (op == Pow && is(b, 2.0) && rewrites("square")) return map(Mul, {a, a});
    if (op == Add && is(b, Neg) && rewrites("plus-negated")) return map(Sub, {a, left(b)});
    if (op == Sub && is(b, Neg) && rewrites("minus-negated")) return map(Add, {a, left(b)});
    if ((op == Sub || op == Xor) && a == b && wraps && rewrites("self-difference")) return zero();
    if (op == Sub && wraps && isSum && right(a) == b && rewrites("cancel")) return just(left(a));
    if ((op == Max || op == Min || op == And || op == Or) && a == b && rewrites("idempotent")) return just(a);
    if (op == Neg && is(a, Neg) && rewrites("double-negation")) return just(left(a));
    if (op == Abs && (is(a, Abs) || is(a, Neg)) && info(dtype).lowest < 0 && rewrites("abs-of-signed"))
      return map(Abs, {left(a)});
    if (op >= Floor && op <= Round && !isFloat(dtype) && rewrites("round-integer")) return just(a);
    return std::nullopt;
  }

  const Primitive& node_;
  PrimitiveGraph& graph_;
  Context& context_;
};

}  // namespace

void simplify(PrimitiveGraph& graph, Context& context) {
  rebuild(graph, [&](const Primitive& node, PrimitiveGraph& rebuilt) {
    return Simplifier(node, rebuilt, context).simplify();
  });
}

}  // namespace tensift::compiler
