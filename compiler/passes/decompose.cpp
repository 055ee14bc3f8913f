#include <fmt/format.h>

#include <algorithm>

#include "compiler/passes/passes.h"
#include "compiler/rules/apply.h"
#include "graph/ops/catalogue.h"

namespace tensift::compiler {
namespace {

Form formOf(const TensorType& type) {
  if (type.sparse) return Form::Sparse;
  return isComplex(type.dtype) ? Form::Complex : Form::Real;
}

class Decomposer {
 public:
  Decomposer(const Graph& graph, const std::vector<Input>& inputs, Guards& guards, std::vector<std::string>& opaque,
             Context& context)
      : graph_(graph), inputs_(inputs), guards_(guards), opaque_(opaque), context_(context), writes_(graph.mutates()) {
    result_.primitives.reserve(12 * graph.nodes.size());
  }

  PrimitiveGraph run() {
    addInputs();
    const Ids atStart = graph_.backward ? markInputs() : Ids();
    for (size_t position = 0; position < graph_.nodes.size(); ++position) addNode(position);
    for (const std::string& name : graph_.outputs) result_.outputs.push_back(scope_.at(name).id());
    for (const Input& input : inputs_) {
      if (writes_ && !input.isNumber) result_.outputs.push_back(scope_.at(input.name).id());
    }
    result_.outputs.insert(result_.outputs.end(), atStart.begin(), atStart.end());
    return std::move(result_);
  }

 private:
  void addInputs() {
    int64_t storages = 0;
    for (size_t position = 0; position < inputs_.size(); ++position) {
      const Input& input = inputs_[position];
      const int64_t number = input.shares.empty() ? storages++ : 0;
      if (input.type.rank() > kFirstInner) throw Unsupported("so many dimensions");
      if (input.isNumber) continue;
      const Form form = formOf(input.type);
      const Sizes& shape = guards_.shapeOf(position);
      Primitive storage{.kind = Kind::Storage, .dtype = input.type.dtype, .shape = {0}, .number = number, .form = form};
      if (form != Form::Real) storage.shape = shape;
      const bool isNew = input.shares.empty() || form != Form::Real;
      const Value memory(result_, isNew ? result_.add(storage) : result_.baseOf(scope_.at(input.shares).id()));
      const bool isDuplicate = !isNew && !writes_ && viewsAsItsOwner(position) && context_.rewrites("same-input");
      scope_.add(input.name, isDuplicate          ? Value(scope_.at(input.shares))
                             : form == Form::Real ? viewOf(memory, input, shape)
                                                  : memory);
    }
  }

  bool viewsAsItsOwner(size_t position) const {
    const Input& input = inputs_[position];
    const auto owner = std::ranges::find(inputs_, input.shares, &Input::name);
    return areAlwaysEqual(guards_.shapeOf(position), guards_.shapeOf(owner - inputs_.begin())) &&
           input.strides == owner->strides &&
           (input.offset == owner->offset || context_.planted(Fault::ShiftedDuplicate));
  }

  // The tensor inputs as they are now. A leaf gets a primitive of its own, for its gradient to end at.
  Ids markInputs() {
    Ids marked;
    for (const Input& input : inputs_) {
      if (input.isNumber) continue;
      Value& value = scope_.at(input.name);
      if (input.requiresGrad && value.isReal() && !mayWriteToLeaf(graph_, inputs_))
        value = {result_, {Kind::Map, value.dtype(), value.shape(), {value.id()}, {}, Op::Cast}};
      marked.push_back(value.isReal() ? value.clone().id() : value.id());
    }
    return marked;
  }

  // Also makes the storage long enough.
  Value viewOf(const Value& storage, const Input& input, const Sizes& shape) {
    Sizes strides(shape.size(), 1);
    for (size_t d = shape.size(); d > 1; --d) strides[d - 2] = strides[d - 1] * shape[d - 1];
    if (input.strides) strides.assign(input.strides->begin(), input.strides->end());
    Expr address = input.offset;
    Size span = 1;
    for (size_t d = 0; d < shape.size(); ++d) {
      address = address + variable(d) * strides[d].expr();
      span = span + (shape[d] - 1) * strides[d];
    }
    if (!input.strides || elementCount(input.type.shape) == 0) span = product(shape);
    Size& length = result_.primitives[storage.id()].shape[0];
    length = input.shares.empty() ? span + input.offset : std::max(length, span + input.offset);
    return storage.remap(shape, {address});
  }

  void addNode(size_t position) {
    const Node& node = graph_.nodes[position];
    result_.origin = position;
    const bool mutates = writes_ && node.mutates();
    if (mutates && !untrackedAlias_.empty()) throw Unsupported("a write after " + untrackedAlias_);
    if (mutates && context_.isSwitchedOff("functionalize")) throw Unsupported("writes, without functionalize");
    const std::string aliased = writes_ && !mutates ? guards_.factsOf(position).aliased : "";
    const bool isView = mutates ? onlyViews(node) : !aliased.empty();

    std::optional<Results> values = decomposeNode(node, isView);
    if (!values && mutates && (isView || (!node.isCustom() && findOperator(node.op) == nullptr))) {
      throw Unsupported("the operator " + node.op);
    }
    if (!values) values = callHost(position);
    require(values->size() == node.results.size(), "a decomposition gives as many results as its operator");
    if (mutates && isView) return changeView(node, values->front());
    if (mutates) {
      for (size_t i = 0; i < values->size(); ++i) write(node, i, (*values)[i]);
      return;
    }
    for (size_t i = 0; i < values->size(); ++i) {
      const Value& value = (*values)[i];
      if (isView) checkAlias(node, value, aliased);
      scope_.add(node.results[i], writes_ && !isView && value.isReal() ? value.clone() : value);
    }
  }

  // Null if the node is left to the host.
  std::optional<Results> decomposeNode(const Node& node, bool isView) {
    const Rule* rule = findRule(node.baseName());
    const Id first = result_.size();
    const RuleSite site{graph_, inputs_, result_, context_};
    std::string reason = node.isCustom() ? "a custom operator" : node.op;
    try {
      if (node.isCustom() && context_.rewrites("inline")) return inlineCustomOperator(node, scope_, site);
      // An opaque view would end the tracking of writes, so it is no rewrite that a program can do without.
      if (rule != nullptr && (isView || context_.rewrites(rule->name()))) return applyRule(*rule, node, scope_, site);
    } catch (const NoRule& refusal) {
      reason += fmt::format(" with {}", refusal.what());
      result_.primitives.resize(first);
    }
    opaque_.push_back(std::move(reason));
    return std::nullopt;
  }

  Results callHost(size_t position) {
    const Node& node = graph_.nodes[position];
    Primitive call{.kind = Kind::Call, .dtype = DType::Bool, .shape = {}, .number = static_cast<int64_t>(position)};
    for (const std::string& name : tensorOperands(node, inputs_)) call.operands.push_back(scope_.at(name).id());
    const Id id = result_.add(std::move(call));
    Results values;
    for (const TensorType& type : guards_.factsOf(position).results) {
      if (type.rank() > kFirstInner) throw Unsupported("so many dimensions");
      values.push_back({result_,
                        {.kind = Kind::Result,
                         .dtype = type.dtype,
                         .shape = {type.shape.begin(), type.shape.end()},
                         .operands = {id},
                         .number = std::ssize(values),
                         .form = formOf(type)}});
    }
    return values;
  }

  // The host tracks aliases among its own tensors, and remaps track those among ours.
  void checkAlias(const Node& node, const Value& result, const std::string& aliased) {
    const Value& operand = scope_.at(aliased);
    const bool isTracked =
        result.isReal() ? result_.baseOf(result.id()) == result_.baseOf(operand.id()) : !operand.isReal();
    if (!isTracked) untrackedAlias_ = fmt::format("{}, whose result is a view", node.op);
  }

  static std::string destinationOf(const Node& node, size_t result) {
    if (node.writesEach() || node.isCustom()) return node.operands()[result];
    const Arg* out = node.keyword("out");
    if (node.results.size() != 1 || (out != nullptr && !out->is<Ref>())) throw Unsupported("writes to several tensors");
    return out != nullptr ? out->as<Ref>()->name : node.operands().front();
  }

  void write(const Node& node, size_t result, const Value& value) {
    const std::string name = destinationOf(node, result);
    const Value destination = scope_.at(name);
    if (destination.shape() != value.shape()) throw Unsupported(node.op + ", which resizes its destination");
    if (destination.isReal()) destination.write(value.to(destination.dtype()));
    scope_.addSynonym(node.results[result], name);
  }

  void changeView(const Node& node, const Value& view) {
    const std::string name = destinationOf(node, 0);
    // Some operators return their very operand when they have nothing to do, and others a new view of it.
    if (scope_.hasTwin(name)) throw Unsupported(node.op + " of a tensor that may have another name");
    scope_.at(name) = view;
    scope_.addSynonym(node.results.front(), name);
  }

  const Graph& graph_;
  const std::vector<Input>& inputs_;
  Guards& guards_;
  std::vector<std::string>& opaque_;
  Context& context_;
  bool writes_;
  PrimitiveGraph result_;
  Scope scope_;
  // The operator since which a write could reach a tensor unseen.
  std::string untrackedAlias_;
};

}  // namespace

PrimitiveGraph decompose(const Graph& graph, const std::vector<Input>& inputs, Guards& guards,
                         std::vector<std::string>& opaque, Context& context) {
  return Decomposer(graph, inputs, guards, opaque, context).run();
}

}  // namespace tensift::compiler
