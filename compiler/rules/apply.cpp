#include "compiler/rules/apply.h"

#include "compiler/rules/autocast.h"
#include "graph/ir/edit.h"
#include "graph/ir/sizes.h"
#include "graph/ops/catalogue.h"

namespace tensift::compiler {
namespace {

// A product or a window with more terms than this is left to the host's libraries, as other compilers leave it to BLAS.
constexpr int64_t kMaxExpandedElements = 1 << 13;

// Empty if it has no others. A size is guarded to stay as it is, and an item is left to the host.
std::vector<Node> withLiteralNumbers(const Node& node, const Scope& scope, const std::vector<Input>& inputs) {
  bool needsCopy = std::ranges::any_of(inputs, &Input::isNumber);
  for (const NamedArg& named : node.args)
    forEachLeaf(named.arg, [&](const Arg& leaf) { needsCopy |= leaf.is<ReadNumber>(); });
  if (!needsCopy) return {};
  std::vector<Node> literal{node};
  for (const Input& input : inputs) {
    if (input.isNumber && scope.find(input.name) == nullptr) inlineNumber(literal, input);
  }
  for (NamedArg& named : literal.front().args) {
    forEachLeaf(named.arg, [&](Arg& leaf) {
      const auto* read = leaf.as<ReadNumber>();
      if (read == nullptr) return;
      declineIf(!read->dim, "the item of a tensor");
      const std::optional<int64_t> size = sizeFrom(*read, [&](const std::string& name, int64_t dim) {
        const Value& source = *scope.find(name);
        return source.shape()[fromFront(dim, source.rank())].specialize();
      });
      declineIf(!size, "a size that has no value");
      leaf = {*size};
    });
  }
  return literal;
}

}  // namespace

Results applyRule(const Rule& rule, const Node& node, const Scope& scope, const RuleSite& site) {
  const Id first = site.graph.size();
  int64_t largest = 0;
  forEachRef(node, [&](const Ref& ref) {
    const Value* operand = scope.find(ref.name);
    declineIf(operand != nullptr && !operand->isReal(), "complex or sparse tensors");
    if (operand != nullptr) largest = std::max(largest, product(operand->shape()).hint());
  });
  const std::vector<Node> literal = withLiteralNumbers(node, scope, site.inputs);
  const std::optional<Scope> cast =
      site.source.autocast ? operandsUnderAutocast(node, scope, *site.source.autocast) : std::nullopt;
  Call call(literal.empty() ? node : literal.front(), cast ? *cast : scope, site.graph, site.context);
  Results values = rule.decompose(call);
  const std::optional<Value> out = call.out();
  declineIf(out && out->dtype() != values.front().dtype(), "an out of another dtype");
  call.checkAllTaken();
  for (const Value& value : values) largest = std::max(largest, product(value.shape()).hint());
  for (Id id = first; id < site.graph.size(); ++id) {
    declineIf(std::ssize(site.graph[id].shape) > kFirstInner, "too many dimensions");
    declineIf(product(site.graph[id].shape).hint() > std::max(kMaxExpandedElements, 4 * largest), "so many terms");
  }
  return values;
}

Results inlineCustomOperator(const Node& node, const Scope& scope, const RuleSite& site) {
  const Function& function = *site.source.findFunction(node.callees().front());
  declineIf(function.hasOutVariant, "an out variant");
  declineIf(site.source.backward || site.source.autocast, "gradients or autocast");
  Scope body;
  Ids bases;
  for (const std::string& name : node.operands()) {
    const Value* argument = scope.find(name);
    declineIf(argument == nullptr || !argument->isReal(), "complex or sparse tensors");
    const Id base = site.graph.baseOf(argument->id());
    declineIf(function.mutates() && std::ranges::count(bases, base) > 0, "arguments that share memory");
    body.add(function.parameters[bases.size()], *argument);
    bases.push_back(base);
  }
  // Until some step could have made a view, a write changes one value only.
  bool mayHaveViews = false;
  for (const Node& step : function.nodes) {
    const Rule* rule = findRule(step.baseName());
    declineIf(rule == nullptr, "an operator that has no rule");
    const Results values = applyRule(*rule, step, body, site);
    mayHaveViews |= !step.mutates();
    if (!step.mutates()) {
      for (size_t i = 0; i < values.size(); ++i) body.add(step.results.at(i), values[i]);
      continue;
    }
    declineIf(mayHaveViews || onlyViews(step) || step.keyword("out") != nullptr || values.size() != 1, "such a write");
    const std::string name = step.operands().front();
    Value& written = body.at(name);
    declineIf(written.shape() != values.front().shape(), "such a write");
    written = values.front().to(written.dtype());
    body.addSynonym(step.results.front(), name);
  }
  Results results;
  // Several results may be written to their arguments in turn, and each has to be what it is now.
  for (const std::string& name : function.outputs) results.push_back(body.at(name).clone());
  return results;
}

}  // namespace tensift::compiler
