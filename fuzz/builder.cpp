#include "fuzz/builder.h"

#include <algorithm>

#include "fuzz/roles.h"
#include "graph/edit.h"

namespace tensift {
namespace {

// Small tensors are fast, and nearly every bug shows on them.
constexpr int64_t kMaxElements = 1024;
constexpr int64_t kMaxRank = 6;
constexpr int kTriesPerNode = 4;
constexpr int kOperatorsPerLead = 30;
// How often a new node stays although its result is empty or not finite, which would blind all that follows it.
constexpr double kKeepDegenerate = 0.15;

}  // namespace

ProgramBuilder::ProgramBuilder(Random& random, TrialHook onTrial, size_t maxNodes)
    : random_(random), onTrial_(std::move(onTrial)), maxNodes_(maxNodes) {}

const TensorType& ProgramBuilder::typeOf(const std::string& name) const {
  return std::ranges::find(operands_, name, &Operand::name)->type;
}

std::string ProgramBuilder::freshName() { return "t" + std::to_string(names_++); }

std::string ProgramBuilder::addInput(Input input) {
  input.name = freshName();
  input.shares.clear();
  session_.addInputs({input});
  operands_.push_back({input.name, input.type});
  return graph_.inputs.emplace_back(std::move(input)).name;
}

void ProgramBuilder::rollBack(size_t inputCount) {
  operands_.resize(operands_.size() - (graph_.inputs.size() - inputCount));
  graph_.inputs.resize(inputCount);
}

ProgramBuilder::Results ProgramBuilder::grow(const Operator& op, const std::string& lead) {
  if (!canLead(op, typeOf(lead))) return std::nullopt;
  const size_t inputCount = graph_.inputs.size();
  for (int tries = 0; tries < kTriesPerNode; ++tries) {
    const auto keepNothing = [](size_t) { return false; };
    if (Results results = attempt(sampleNode(*this, op, lead, {}, keepNothing), op.results, true)) return results;
    rollBack(inputCount);
  }
  return std::nullopt;
}

ProgramBuilder::Results ProgramBuilder::grow(const std::string& lead) {
  std::vector<const Operator*> suitable;
  for (const Operator& op : catalogue()) {
    if (canLead(op, typeOf(lead))) suitable.push_back(&op);
  }
  for (int tries = 0; tries < kOperatorsPerLead && nodeCount() < maxNodes_; ++tries) {
    if (Results results = grow(*random_.pick(suitable), lead)) return results;
  }
  return std::nullopt;
}

ProgramBuilder::Results ProgramBuilder::adopt(const Node& node, std::optional<size_t> resample) {
  const Operator* op = findOperator(node.op);
  const std::vector<std::string> operands = node.operands();
  // Only the catalogue says which calls are safe to judge.
  if (op == nullptr || operands.empty() || !canLead(*op, typeOf(operands.front()))) return std::nullopt;
  if (!resample) {
    if (Results results = attempt(node, op->results, false)) return results;
  }
  const size_t inputCount = graph_.inputs.size();
  for (int tries = 0; tries < kTriesPerNode; ++tries) {
    // Less and less of the old node is kept.
    const double keepRate = 1 - (static_cast<double>(resample ? tries : tries + 1) / kTriesPerNode);
    const auto keep = [&](size_t param) { return param != resample && random_.chance(keepRate); };
    if (Results results = attempt(sampleNode(*this, *op, operands.front(), node.args, keep), op->results, true)) {
      return results;
    }
    rollBack(inputCount);
  }
  return std::nullopt;
}

ProgramBuilder::Results ProgramBuilder::attempt(Node node, size_t resultCount, bool isNew) {
  if (nodeCount() >= maxNodes_ || !isSafeToTry(*this, node)) return std::nullopt;
  node.results.resize(resultCount);
  node.position = {};
  for (std::string& name : node.results) name = freshName();
  graph_.outputs = node.results;
  graph_.nodes.push_back(std::move(node));
  onTrial_(graph_);
  try {
    session_.run(graph_.nodes.back());
    if (isWorthKeeping(graph_.nodes.back(), isNew)) {
      for (const std::string& name : graph_.outputs) operands_.push_back({name, session_.typeOf(name)});
      return graph_.outputs;
    }
  } catch (const EagerError&) {  // NOLINT(bugprone-empty-catch): roles only propose, and eager has said no.
  }
  graph_.nodes.pop_back();
  return std::nullopt;
}

bool ProgramBuilder::isWorthKeeping(const Node& node, bool isNew) {
  const TensorType type = session_.typeOf(node.results.front());
  const int64_t count = elementCount(type.shape);
  if (count > kMaxElements || type.rank() > kMaxRank) return false;
  if ((traitsOf(node) & kCasts) != 0) {
    const Tensor source = session_.valueOf(node.operands().front());
    const auto fits = [&](Cell cell) { return isDefinedCast(asReal(cell), type.dtype); };
    if (isFloat(source.type.dtype) && !std::ranges::all_of(source.cells, fits)) return false;
  }
  if (!isNew || random_.chance(kKeepDegenerate)) return true;
  return count > 0 && session_.valueOf(node.results.front()).isFinite();
}

Graph ProgramBuilder::finish(std::vector<std::string> outputs) {
  graph_.outputs = std::move(outputs);
  returnUnusedResults(graph_);
  removeUnusedInputs(graph_);
  renumber(graph_);
  return std::move(graph_);
}

}  // namespace tensift
