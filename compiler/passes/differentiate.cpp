#include <algorithm>

#include "compiler/passes/passes.h"
#include "compiler/rules/derivatives.h"
#include "compiler/rules/pointwise.h"

namespace tensift::compiler {
namespace {

// A value that takes more maps than this is saved.
constexpr int kMostRecomputed = 3;
// How many last places of the largest magnitude on the way two right formulas may be apart.
constexpr double kLastPlaces = 32;

// Their rules give eager's values, and not the gradients that it defines.
constexpr auto kOtherGradients =
    std::to_array<std::string_view>({"detach", "detach_", "embedding", "native_batch_norm"});

Value overAll(Op combine, V x) { return x.reduce(combine, allDims(x.rank()), false); }

class BackwardPass {
 public:
  // Takes the inputs as they were at the start off the graph's outputs.
  BackwardPass(PrimitiveGraph& graph, const Graph& source, const std::vector<Input>& inputs, Context& context)
      : graph_(graph),
        context_(context),
        results_(source.outputs.size()),
        states_(graph.size()),
        leaves_(takeInputs(inputs)) {
    for (Id id = 0; id < forwardSize(); ++id) {
      const auto isActive = [&](Id operand) { return states_[operand].isActive; };
      if (graph_[id].kind == Kind::Call || isFloat(graph_[id].dtype))
        states_[id].isActive |= std::ranges::any_of(graph_[id].operands, isActive);
    }
  }

  // For a cotangent of ones.
  std::vector<Value> gradients() {
    for (const Primitive& node : graph_.primitives) declineIf(node.form != Form::Real, "complex or sparse tensors");
    sweep(&State::gradient);
    std::vector<Value> gradients;
    gradients.reserve(leaves_.size());
    for (const Id leaf : leaves_)
      gradients.push_back(states_[leaf].gradient.value_or(filled(leaf, 0)).to(graph_[leaf].dtype));
    return gradients;
  }

  // How far from those another right backward pass may be: infinitely at a kink, or near the end of a dtype's range.
  Value leeway() {
    sweep(&State::magnitude);
    Value largest = Value(graph_, 0).generate({}, constant(DType::F64, realCell(0)));
    const auto allowAnythingIf = [&](V mask) { largest = where(overAll(Op::Or, mask), INFINITY, largest); };
    // Some of eager's formulas hold a float32 constant.
    DType coarsest = DType::F32;
    for (Id id = 0; id < forwardSize(); ++id) {
      const bool compares = graph_[id].kind == Kind::Map && isComparison(*graph_[id].op) &&
                            std::ranges::any_of(graph_[id].operands, [&](Id each) { return states_[each].isActive; });
      if (!compares && !states_[id].gradient) continue;
      if (const std::optional<Value> kinks = kinksOf(graph_, id)) allowAnythingIf(*kinks);
      if (compares) continue;
      const DType dtype = graph_[id].dtype;
      if (isWider(coarsest, dtype)) coarsest = dtype;
      // A copy, since the graph grows meanwhile.
      for (const Id each : Ids(graph_[id].operands)) {
        if (isFloat(graph_[each].dtype) && graph_[each].kind != Kind::Storage)
          allowAnythingIf(isExtreme({graph_, each}, dtype));
      }
      allowAnythingIf(isExtreme({graph_, id}, dtype));
      largest = maximum(largest, overAll(Op::Max, *states_[id].magnitude).to(DType::F64));
    }
    allowAnythingIf(!(largest < std::sqrt(info(coarsest).highest)));
    return largest * (kLastPlaces * lastPlace(coarsest, 1));
  }

 private:
  struct State {
    // It depends on a leaf.
    bool isActive = false;
    bool isLeaf = false;
    // For an input, its value when the program has ended.
    std::optional<Id> atEnd{};
    std::optional<Value> gradient{};
    // What the gradient would be if no terms cancelled. Its rounding errors are in proportion to that.
    std::optional<Value> magnitude{};
    std::optional<Value> inBackward{};
  };
  using Sum = std::optional<Value> State::*;

  Id forwardSize() const { return static_cast<Id>(states_.size()); }

  Ids takeInputs(const std::vector<Input>& inputs) {
    const size_t count = std::ranges::count(inputs, false, &Input::isNumber);
    const size_t first = graph_.outputs.size() - count;
    size_t position = first;
    Ids leaves;
    for (const Input& input : inputs) {
      if (input.isNumber) continue;
      const Id id = graph_.outputs[position];
      states_[id].atEnd = graph_.outputs[first > results_ ? position - count : position];
      states_[id].isActive = states_[id].isLeaf = input.requiresGrad;
      if (input.requiresGrad) leaves.push_back(id);
      ++position;
    }
    graph_.outputs.resize(first);
    return leaves;
  }

  // Its square leaves the range of the dtype, which one formula may notice and another not.
  static Value isExtreme(V x, DType dtype) {
    const Value size = abs(x.to(DType::F64));
    const double smallest = std::ldexp(1, info(computeType(dtype)).minExponent / 2);
    return (!(size < std::sqrt(info(dtype).highest))) | ((size > 0) & (size < smallest));
  }

  Value filled(Id like, double number) {
    const Value value(graph_, like);
    return value.generate(value.shape(), constant(computeType(value.dtype()), realCell(number)));
  }

  void sweep(Sum sum) {
    for (size_t i = 0; i < results_; ++i) {
      const Id output = graph_.outputs[i];
      if (states_[output].isActive) accumulate(sum, output, filled(output, 1));
    }
    for (Id id = forwardSize() - 1; id >= 0; --id) propagate(sum, id);
  }

  void accumulate(Sum sum, Id id, Value part) {
    if (sum == &State::magnitude) part = abs(part);
    if (graph_[id].rank() < static_cast<size_t>(part.rank())) part = overAll(Op::Add, part);
    part = part.to(computeType(graph_[id].dtype));
    std::optional<Value>& gradient = states_[id].*sum;
    const bool isKept = context_.planted(Fault::ReturnedIntermediate) && !states_[id].isLeaf &&
                        std::count(graph_.outputs.begin(), graph_.outputs.begin() + results_, id) > 0;
    if (!gradient || !isKept) gradient = gradient ? *gradient + part : part;
  }

  void propagate(Sum sum, Id id) {
    if (!(states_[id].*sum) || states_[id].isLeaf) return;
    const Primitive node = graph_[id];
    graph_.origin = node.origin;
    const Derivation step{.node = node,
                          .gradient = *(states_[id].*sum),
                          .operand = [&](size_t position) { return inBackward(node.operands[position]); },
                          .result = [&] { return inBackward(id); }};
    for (size_t position = 0; position < node.operands.size(); ++position) {
      if (!states_[node.operands[position]].isActive) continue;
      if (const std::optional<Value> part = gradientOf(step, position)) accumulate(sum, node.operands[position], *part);
    }
  }

  // A few maps of the inputs cost less than the memory to keep their result, if those inputs are still there.
  bool canRecompute(Id id, int maps) const {
    if (const std::optional<Id> atEnd = states_[id].atEnd)
      return atEnd == id || context_.planted(Fault::RecomputedAfterWrite);
    if (graph_[id].kind == Kind::Generate) return true;
    const auto can = [&](Id operand) { return canRecompute(operand, maps - 1); };
    return graph_[id].kind == Kind::Map && maps > 0 && std::ranges::all_of(graph_[id].operands, can);
  }

  Value recomputed(Id id) {
    if (states_[id].atEnd || graph_[id].kind != Kind::Map) return {graph_, states_[id].atEnd.value_or(id)};
    Primitive copy = graph_[id];
    for (Id& operand : copy.operands) operand = recomputed(operand).id();
    copy.number = 1;
    return {graph_, std::move(copy)};
  }

  Value inBackward(Id id) {
    std::optional<Value>& value = states_[id].inBackward;
    if (value) return *value;
    const bool isComputed = graph_[id].kind == Kind::Map && !states_[id].atEnd;
    const bool recomputes = isComputed && canRecompute(id, kMostRecomputed) && context_.rewrites("recompute");
    value = recomputes ? recomputed(id) : Value(graph_, id);
    return *value;
  }

  PrimitiveGraph& graph_;
  Context& context_;
  size_t results_;
  // By primitive of the forward pass.
  std::vector<State> states_;
  Ids leaves_;
};

// What the primitives do not tell.
void checkSource(const Graph& source, const std::vector<Input>& inputs) {
  for (const Node& node : source.nodes) {
    if (std::ranges::count(kOtherGradients, node.baseName()) > 0) throw NoRule(node.op);
  }
  declineIf(mayWriteToLeaf(source, inputs), "overlapping inputs beside a write");
}

}  // namespace

bool mayWriteToLeaf(const Graph& source, const std::vector<Input>& inputs) {
  return source.mutates() && std::ranges::any_of(inputs, [](const Input& input) { return !input.shares.empty(); });
}

std::string differentiate(PrimitiveGraph& graph, const Graph& source, const std::vector<Input>& inputs,
                          bool givesLeeway, Context& context) {
  BackwardPass pass(graph, source, inputs, context);
  if (!context.rewrites("reverse-mode")) return "gradients";
  const Id end = graph.size();
  try {
    checkSource(source, inputs);
    std::vector<Value> results = pass.gradients();
    if (givesLeeway) results.push_back(pass.leeway());
    for (const Value& result : results) graph.outputs.push_back(result.id());
    return "";
  } catch (const NoRule& refusal) {
    graph.primitives.resize(end);
    return std::string("gradients of ") + refusal.what();
  }
}

}  // namespace tensift::compiler
