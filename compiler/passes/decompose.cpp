#include <fmt/format.h>

#include <algorithm>

#include "compiler/passes/passes.h"
#include "compiler/rules/rules.h"
#include "graph/ir/edit.h"
#include "graph/ir/sizes.h"
#include "graph/ops/catalogue.h"

namespace tensift::compiler {
namespace {

// A product or a window with more terms than this is left to the host's libraries, as other compilers leave it to BLAS.
constexpr int64_t kMaxExpandedElements = 1 << 13;

Form formOf(const TensorType& type) {
  if (type.sparse) return Form::Sparse;
  return isComplex(type.dtype) ? Form::Complex : Form::Real;
}

// In-place forms of these change how a tensor sees its memory, and write none of it.
bool onlyViews(const Node& node) {
  const Operator* row = findOperator(node.op);
  return row != nullptr && row->family == "view";
}

class Decomposer {
 public:
  Decomposer(const Graph& graph, const std::vector<Input>& inputs, Guards& guards, std::vector<std::string>& opaque,
             Context& context)
      : graph_(graph), inputs_(inputs), guards_(guards), opaque_(opaque), context_(context), writes_(graph.mutates()) {
    result_.primitives.reserve(12 * graph.nodes.size());
  }

  PrimitiveGraph run() {
    if (graph_.autocast) throw Unsupported("autocast");
    addInputs();
    for (size_t position = 0; position < graph_.nodes.size(); ++position) addNode(position);
    for (const std::string& name : graph_.outputs) result_.outputs.push_back(scope_.at(name).id());
    for (const Input& input : inputs_) {
      if (writes_ && !input.isNumber) result_.outputs.push_back(scope_.at(input.name).id());
    }
    return std::move(result_);
  }

 private:
  Id baseOf(Id id) const { return result_[id].kind == Kind::Remap ? baseOf(result_[id].operands[0]) : id; }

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
      const Value memory(result_, isNew ? result_.add(storage) : baseOf(scope_.at(input.shares).id()));
      scope_.add(input.name, form == Form::Real ? viewOf(memory, input, shape) : memory);
    }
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

    std::optional<Results> values = applyRule(node, isView);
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
  std::optional<Results> applyRule(const Node& node, bool isView) {
    const Rule* rule = findRule(node.baseName());
    const Id first = result_.size();
    std::string reason = node.op;
    // An opaque view would end the tracking of writes, so it is no rewrite that a program can do without.
    if (rule != nullptr && (isView || context_.rewrites(rule->name()))) {
      try {
        return decomposeNode(*rule, node, first);
      } catch (const NoRule& refusal) {
        reason = fmt::format("{} with {}", node.op, refusal.what());
        result_.primitives.resize(first);
      }
    }
    opaque_.push_back(std::move(reason));
    return std::nullopt;
  }

  // Empty if it has no others. A size is guarded to stay as it is, and an item is left to the host.
  std::vector<Node> withLiteralNumbers(const Node& node) {
    bool needsCopy = std::ranges::any_of(inputs_, &Input::isNumber);
    for (const NamedArg& named : node.args)
      forEachLeaf(named.arg, [&](const Arg& leaf) { needsCopy |= leaf.is<ReadNumber>(); });
    if (!needsCopy) return {};
    std::vector<Node> literal{node};
    for (const Input& input : inputs_) {
      if (input.isNumber) inlineNumber(literal, input);
    }
    for (NamedArg& named : literal.front().args) {
      forEachLeaf(named.arg, [&](Arg& leaf) {
        const auto* read = leaf.as<ReadNumber>();
        if (read == nullptr) return;
        if (!read->dim) throw NoRule("the item of a tensor");
        const std::optional<int64_t> size = sizeFrom(*read, [&](const std::string& name, int64_t dim) {
          const Value& source = scope_.at(name);
          return source.shape()[fromFront(dim, source.rank())].specialize();
        });
        if (!size) throw NoRule("a size that has no value");
        leaf = {*size};
      });
    }
    return literal;
  }

  Results decomposeNode(const Rule& rule, const Node& node, Id first) {
    int64_t largest = 0;
    forEachRef(node, [&](const Ref& ref) {
      const Value* operand = scope_.find(ref.name);
      if (operand != nullptr && !operand->isReal()) throw NoRule("complex or sparse tensors");
      if (operand != nullptr) largest = std::max(largest, product(operand->shape()).hint());
    });
    const std::vector<Node> literal = withLiteralNumbers(node);
    Call call(literal.empty() ? node : literal.front(), scope_, result_, context_);
    Results values = rule.decompose(call);
    if (const std::optional<Value> out = call.out(); out && out->dtype() != values.front().dtype()) {
      throw NoRule("an out of another dtype");
    }
    call.checkAllTaken();
    for (const Value& value : values) largest = std::max(largest, product(value.shape()).hint());
    for (Id id = first; id < result_.size(); ++id) {
      if (std::ssize(result_[id].shape) > kFirstInner) throw NoRule("too many dimensions");
      if (product(result_[id].shape).hint() > std::max(kMaxExpandedElements, 4 * largest))
        throw NoRule("so many terms");
    }
    return values;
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
    const bool isTracked = result.isReal() ? baseOf(result.id()) == baseOf(operand.id()) : !operand.isReal();
    if (!isTracked) untrackedAlias_ = fmt::format("{}, whose result is a view", node.op);
  }

  static std::string destinationOf(const Node& node, size_t result) {
    if (node.writesEach()) return node.operands()[result];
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
