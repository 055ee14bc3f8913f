#include "fuzz/generate/builder.h"

#include <fmt/format.h>

#include <algorithm>

#include "fuzz/generate/further_calls.h"
#include "fuzz/generate/inputs.h"
#include "fuzz/generate/roles.h"
#include "graph/ir/edit.h"
#include "graph/ir/input_rules.h"
#include "graph/ir/ordinary.h"
#include "graph/ir/settings.h"
#include "outcome/outcome.h"
#include "support/error.h"

namespace tensift {
namespace {

constexpr int64_t kMaxRank = 6;
constexpr size_t kMaxResults = 8;
constexpr size_t kUsualInputs = 8;
constexpr int kTriesPerNode = 4;
constexpr int kOperatorsPerPrimary = 30;
constexpr int kTriesPerCall = 3;
// How often a new node stays although its result is empty, not finite or not specified, which blinds what follows it.
constexpr double kKeepDegenerate = 0.15;

// The branch of a cond that is not taken has to fit as well. Throws EagerError.
bool branchesAgree(const Node& call, EagerSession& session) {
  if (call.op != kCond) return true;
  Node node = call;
  const auto runBranch = [&] {
    session.run(node);
    std::swap(node.args[1], node.args[2]);
    std::vector<TensorType> types;
    types.reserve(node.results.size());
    for (const std::string& name : node.results) types.push_back(session.typeOf(name));
    return types;
  };
  const std::vector<TensorType> first = runBranch();
  return first == runBranch();
}

// Than it did while it was built, between attempts that drew random numbers and inputs that were dropped later.
bool mayRunDifferently(const Graph& graph) {
  const auto isSensitive = [](const Node& node) { return (traitsOf(node) & (kRandom | kReadsStorage)) != 0; };
  return !graph.functions.empty() || graph.mutates() || std::ranges::any_of(graph.nodes, isSensitive);
}

}  // namespace

ProgramBuilder::ProgramBuilder(Random& random, SwarmConfig swarm, const Graph& settings, TrialHook onTrial,
                               size_t maxNodes)
    : random_(random),
      swarm_(std::move(swarm)),
      onTrial_(std::move(onTrial)),
      maxNodes_(maxNodes),
      wantsBackward_(settings.backward),
      wantedCalls_(settings.callCount()),
      graph_(settingsOf(settings)) {
  // These two come at the end, if eager can do them.
  graph_.backward = false;
  graph_.furtherCalls.clear();
  graph_.nodes.reserve(maxNodes);
  graph_.inputs.reserve(kUsualInputs);
  operands_.reserve(maxNodes + kUsualInputs);
  restart();
}

void ProgramBuilder::restart() {
  session_.emplace(graph_, Variation{Variation::Mode::Cautious});
  session_->addInputs(graph_.inputs);
  for (const Node& node : graph_.nodes) session_->run(node);
}

const TensorType* ProgramBuilder::findType(const std::string& name) const {
  const auto found = std::ranges::find(operands_, name, &Operand::name);
  return found == operands_.end() ? nullptr : &found->type;
}

std::string ProgramBuilder::freshName() { return 't' + std::to_string(names_++); }

std::string ProgramBuilder::addInput(Input input) {
  input.name = freshName();
  if (input.shares.empty() && !input.isNumber && random_.chance(swarm_.sharedInputs) && !graph_.inputs.empty()) {
    input.shares = random_.pick(graph_.inputs).name;
    input.offset = random_.oneOf<int64_t>({0, 1, input.type.shape.empty() ? 2 : input.type.shape.back()});
  }
  Input& added = graph_.inputs.emplace_back(std::move(input));
  if (!findInputFault(added, graph_.inputs).empty()) added.shares.clear();
  if (!added.isNumber) operands_.push_back({added.name, added.type});
  if (added.shares.empty()) {
    session_->addInputs({added});
  } else {
    restart();
  }
  return added.name;
}

std::string ProgramBuilder::addFunction(Function function) {
  function.name = fmt::format("f{}{}", graph_.functions.size(), function.mutates() ? "_" : "");
  return graph_.functions.emplace_back(std::move(function)).name;
}

void ProgramBuilder::rollBack(size_t inputCount) {
  for (; graph_.inputs.size() > inputCount; graph_.inputs.pop_back()) {
    std::erase_if(operands_, [&](const Operand& operand) { return operand.name == graph_.inputs.back().name; });
  }
}

ProgramBuilder::Results ProgramBuilder::grow(const Operator& op, const std::string& primary, Form form) {
  if (isFull() || swarm_.filter->excluded.contains(op.name) || !acceptsPrimary(op, typeOf(primary)))
    return std::nullopt;
  const bool canBeInPlace = op.primaryOperand() == op.params.data() && hasInPlaceForm(op.name);
  if (form == Form::InPlace && !canBeInPlace) return std::nullopt;
  const size_t inputCount = graph_.inputs.size();
  for (int tries = 0; tries < kTriesPerNode; ++tries) {
    Node node = sampleNode(*this, op, primary, {}, [](size_t) { return false; });
    const bool isFree = form == Form::Any;
    if (form == Form::InPlace || (isFree && canBeInPlace && random_.chance(swarm_.inPlace))) node.op += '_';
    const bool usesOut = isFree && !node.mutates() && random_.chance(swarm_.outForms) && hasOutForm(op.name);
    if (Results results = usesOut ? attemptWithOut(std::move(node)) : attempt(node, true)) return results;
    rollBack(inputCount);
  }
  return std::nullopt;
}

ProgramBuilder::Results ProgramBuilder::grow(const std::string& primary, Form form) {
  const bool isSparse = typeOf(primary).sparse;
  const auto all = catalogue();
  for (int tries = 0; tries < kOperatorsPerPrimary * (isSparse ? 10 : 1); ++tries) {
    if (Results results = grow(isSparse ? random_.pick(all) : swarm_.pickOperator(random_), primary, form))
      return results;
  }
  return std::nullopt;
}

// The plain form tells what type `out` needs.
ProgramBuilder::Results ProgramBuilder::attemptWithOut(Node node) {
  Results plain = attempt(node, true);
  if (!plain || plain->size() != 1) return plain;
  const TensorType type = operands_.back().type;
  operands_.pop_back();
  node = std::move(graph_.nodes.back());
  graph_.nodes.pop_back();
  const Operand& existing = random_.pick(operands_);
  const bool reuses = existing.type == type;
  node.args.push_back(
      {"out", {Ref{reuses ? existing.name : addInput(sampleInput(random_, swarm_, {type.dtype, type.shape}))}}});
  return attempt(node, false);
}

ProgramBuilder::Results ProgramBuilder::adopt(Node node, std::optional<size_t> resample) {
  if (!node.callees().empty()) return attempt(node, false);
  const Operator* op = findOperator(node.op);
  // Only the catalogue says which calls are safe to try.
  if (op == nullptr) return std::nullopt;
  const std::vector<std::string> operands = node.operands();
  const auto primary =
      std::ranges::find_if(operands, [&](const std::string& name) { return findType(name) != nullptr; });
  if (op->primaryOperand() == nullptr) {
    if (!resample || operands_.empty()) return attempt(node, false);
    return grow(*op, std::string(random_.pick(operands_).name));
  }
  if (primary == operands.end()) return std::nullopt;
  if (TensorType batched = typeOf(*primary); !acceptsPrimary(*op, batched)) {
    // Minimizing takes away a batch dimension that the catalogue asks for, and a bug's program must keep its operator.
    batched.shape.insert(batched.shape.begin(), 1);
    Node unsqueeze{{}, "unsqueeze", {{"", {Ref{*primary}}}, {"", {int64_t{0}}}}};
    const Results view = acceptsPrimary(*op, batched) ? attempt(unsqueeze, false) : std::nullopt;
    if (!view) return std::nullopt;
    forEachRef(node, [&](Ref& ref) { ref.name = ref.name == *primary ? view->front() : ref.name; });
    return adopt(std::move(node), resample);
  }
  if (!resample) {
    if (Results results = attempt(node, false)) return results;
  }
  const size_t inputCount = graph_.inputs.size();
  for (int tries = 0; tries < kTriesPerNode; ++tries) {
    // Less and less of the old node is kept.
    const double keepRate = 1 - (static_cast<double>(resample ? tries : tries + 1) / kTriesPerNode);
    const auto keep = [&](size_t param) { return param != resample && random_.chance(keepRate); };
    Node repaired = sampleNode(*this, *op, *primary, node.args, keep);
    repaired.op = node.op;
    if (Results results = attempt(repaired, true)) return results;
    rollBack(inputCount);
  }
  return std::nullopt;
}

ProgramBuilder::Results ProgramBuilder::attempt(Node& node, bool isNew) {
  if (isFull() || !swarm_.filter->allows(node) || !fitsShapePatterns(node, *session_)) return std::nullopt;
  node.position = {};
  // If eager dies of it, the number of results does not matter.
  node.results.resize(node.callees().empty() ? 1 : node.results.size());
  std::ranges::generate(node.results, [&] { return freshName(); });
  graph_.outputs = node.results;
  Node& added = graph_.nodes.emplace_back(std::move(node));
  onTrial_(graph_);
  const bool mutates = added.mutates();
  if (!runs(added, isNew)) {
    node = std::move(added);
    graph_.nodes.pop_back();
    if (mutates) restart();
    return std::nullopt;
  }
  // Some in-place operators change the shape.
  for (Operand& operand : mutates ? std::span(operands_) : std::span<Operand>())
    operand.type = session_->typeOf(operand.name);
  for (const std::string& name : added.results) operands_.push_back({name, session_->typeOf(name)});
  return added.results;
}

bool ProgramBuilder::runs(Node& node, bool isNew) {
  try {
    if (!branchesAgree(node, *session_)) return false;
    session_->runAndName(node, [&] { return freshName(); });
    return isWorthKeeping(node, isNew);
  } catch (const EagerError& error) {
    if (isInternalAssertion(error.what())) eagerBug_ = graph_;
    return false;
  } catch (const InputError&) {
    // Its result has a dtype that tensift cannot hold.
    return false;
  }
}

bool ProgramBuilder::isWorthKeeping(const Node& node, bool isNew) {
  const auto isUnwieldy = [&](const std::string& name) {
    const TensorType type = session_->typeOf(name);
    return elementCount(type.shape) > swarm_.maxElements() || type.rank() > kMaxRank;
  };
  if (node.results.size() > kMaxResults || std::ranges::any_of(node.results, isUnwieldy)) return false;
  // Also makes sure that the result can be read at all.
  const Tensor value = session_->valueOf(node.results.front());
  if (swarm_.isOrdinary && !value.type.sparse && (traitsOf(node) & kReadsBits) == 0) {
    const auto isModerate = [&](Cell cell) { return std::abs(toNumber(value.type.dtype, cell)) <= kLargestOrdinary; };
    return !value.cells.empty() && std::ranges::all_of(value.cells, isModerate);
  }
  if (!isNew || random_.chance(kKeepDegenerate)) return true;
  if ((traitsOf(node) & (kUnspecified | kHidesAlias)) != 0) return false;
  return (!value.cells.empty() || swarm_.emptyExtents > 0) && (value.isFinite() || swarm_.edgeValues > 0);
}

bool acceptsCall(const Graph& graph, size_t call) {
  EagerSession session(graph, {Variation::Mode::Cautious});
  try {
    session.addInputs(graph.inputsOfCall(call));
    for (const Node& node : graph.nodes) {
      if (!fitsShapePatterns(node, session) || !branchesAgree(node, session)) return false;
      session.run(node);
    }
    if (graph.backward) session.backward(graph.outputs);
    return true;
  } catch (const EagerError&) {
    return false;
  }
}

bool ProgramBuilder::acceptsBackward(const Graph& graph, const std::vector<std::string>& sessionOutputs) {
  onTrial_(graph);
  if (mayRunDifferently(graph)) return acceptsCall(graph, 0);
  try {
    session_->backward(sessionOutputs);
    return true;
  } catch (const EagerError&) {
    return false;
  }
}

std::vector<std::string> ProgramBuilder::someResults() {
  const double share = random_.oneOf({0.0, 0.0, 0.2, 0.5});
  std::vector<std::string> results;
  for (const Node& node : graph_.nodes) {
    if (node.results.size() == 1 && findType(node.results.front()) != nullptr && random_.chance(share))
      results.push_back(node.results.front());
  }
  return results;
}

Graph ProgramBuilder::finish(std::vector<std::string> outputs) {
  Graph graph = std::move(graph_);
  graph.outputs = std::move(outputs);
  returnUnusedResults(graph);
  removeUnusedDeclarations(graph);
  const std::vector<std::string> sessionOutputs = graph.outputs;
  renumber(graph);
  if (graph.gradMode == GradMode::Enabled && std::ranges::any_of(graph.inputs, &Input::requiresGrad)) {
    // A compiler differentiates ahead of time, whether or not anyone asks for the gradient.
    graph.backward = true;
    const bool isDifferentiable =
        std::ranges::none_of(graph.nodes, &Node::isCustom) && acceptsBackward(graph, sessionOutputs);
    for (Input& input : graph.inputs) input.requiresGrad &= isDifferentiable;
    graph.backward = wantsBackward_ && isDifferentiable;
  }
  for (size_t tries = 0; graph.callCount() < wantedCalls_ && tries < kTriesPerCall * wantedCalls_; ++tries) {
    graph.furtherCalls.push_back(sampleFurtherCall(random_, swarm_, graph.inputs));
    onTrial_(graph);
    if (!acceptsCall(graph, graph.furtherCalls.size())) graph.furtherCalls.pop_back();
  }
  return graph;
}

}  // namespace tensift
