#include <boost/unordered/unordered_flat_map.hpp>

#include "compiler/passes/passes.h"
#include "compiler/passes/rebuild.h"

namespace tensift::compiler {
namespace {

// Of what `computeTheSame` always compares.
size_t hashOf(const Primitive& node) {
  size_t hash = (static_cast<size_t>(node.kind) * 32) + static_cast<size_t>(node.dtype);
  const auto mix = [&](size_t part) { hash = (hash * 1000003) + part; };
  if (node.kind == Kind::Map || node.kind == Kind::Reduce) mix(static_cast<size_t>(*node.op));
  for (const Id operand : node.operands) mix(operand);
  for (const Expr index : node.indices) mix(index->id);
  for (const Size& size : node.shape) mix(size.hint());
  return hash;
}

bool computeTheSame(const Primitive& a, const Primitive& b, const Context& context) {
  return a.kind == b.kind && a.dtype == b.dtype && a.operands == b.operands && a.indices == b.indices &&
         areAlwaysEqual(a.shape, b.shape) &&
         (a.op == b.op || (a.kind == Kind::Scan && context.planted(Fault::ScanKey))) &&
         (a.number == b.number || (a.kind == Kind::Sort && context.planted(Fault::SortKey)));
}

std::string_view rewriteFor(Kind kind) {
  if (kind == Kind::Sort) return "same-sort";
  return kind == Kind::Scan || kind == Kind::Reduce ? "same-reduction" : "same-elements";
}

}  // namespace

void eliminateCommonSubexpressions(PrimitiveGraph& graph, Context& context) {
  boost::unordered_flat_map<size_t, Id> latest(graph.size());
  rebuild(graph, [&](const Primitive& node, const PrimitiveGraph& rebuilt) -> std::optional<Id> {
    // A call may draw random numbers.
    if (node.kind == Kind::Storage || node.kind >= Kind::Call) return std::nullopt;
    const auto [entry, isNew] = latest.try_emplace(hashOf(node), rebuilt.size());
    if (!isNew && computeTheSame(rebuilt[entry->second], node, context) && context.rewrites(rewriteFor(node.kind))) {
      return entry->second;
    }
    entry->second = rebuilt.size();
    return std::nullopt;
  });
}

}  // namespace tensift::compiler
