#include "graph/ir/sizes.h"
#include "minimizer/graph/passes.h"

namespace tensift {
namespace {

// Its value, and then the same with a step less.
std::vector<Arg> simplerNumbers(const ReadNumber& read, const Values& values) {
  const auto found = values.find(read.tensor.name);
  if (found == values.end()) return {};
  if (!read.dim) {
    const Tensor& tensor = found->second;
    if (tensor.cells.empty()) return {{1.0}};
    return {isFloat(tensor.type.dtype) ? Arg{tensor.number(0)} : Arg{tensor.cells.front()}};
  }
  const std::optional<int64_t> size = sizeFrom(read, [&](const std::string& name, int64_t dim) -> int64_t {
    const Shape shape = values.contains(name) ? values.at(name).type.shape : Shape();
    const int64_t rank = std::ssize(shape);
    return rank == 0 ? 1 : shape[((dim % rank) + rank) % rank];
  });
  std::vector<Arg> simpler{{size.value_or(1)}};
  for (size_t i = 0; i < read.steps.size(); ++i)
    eraseRange(simpler.emplace_back(read).as<ReadNumber>()->steps, i, i + 1);
  return simpler;
}

std::vector<Arg> simplerArgs(const Arg& arg, const Values& values) {
  if (const auto* read = arg.as<ReadNumber>()) return simplerNumbers(*read, values);
  if (const auto* integer = arg.as<int64_t>()) {
    // As a size -1 follows its tensor, and as a dimension it survives the loss of another.
    return {{int64_t{0}}, {int64_t{1}}, {int64_t{-1}}, {*integer / 2}, {*integer - (*integer > 0 ? 1 : -1)}};
  }
  if (arg.is<double>()) return {{0.0}, {1.0}};
  if (arg.is<bool>()) return {{false}};
  if (arg.is<Ref>()) return {Arg{}};
  std::vector<Arg> simpler;
  const auto* list = arg.as<Arg::List>();
  for (size_t i = 0; list != nullptr && i < list->size(); ++i) {
    Arg::List shorter = *list;
    eraseRange(shorter, i, i + 1);
    // An empty list tends to mean something else altogether, such as all dimensions.
    if (!shorter.empty()) simpler.push_back({std::move(shorter)});
    for (const Arg& item : simplerArgs((*list)[i], values)) (*simpler.emplace_back(arg).as<Arg::List>())[i] = item;
  }
  return simpler;
}

std::vector<Node> simplerNodes(const Node& node, const Values& values) {
  std::vector<Node> simpler;
  // A function's arguments go with its parameters.
  if (!node.callees().empty()) return simpler;
  for (size_t i = node.args.size(); i-- > 0;) {
    const bool isLastPositional = i + 1 == node.args.size() || !node.args[i + 1].keyword.empty();
    if (isLastPositional) eraseRange(simpler.emplace_back(node).args, i, i + 1);
    // The first tensor is never optional.
    if (i == 0 && node.args[i].arg.is<Ref>()) continue;
    for (const Arg& arg : simplerArgs(node.args[i].arg, values)) simpler.emplace_back(node).args[i].arg = arg;
  }
  // Lists that run in parallel, such as shifts and their dimensions, lose an item together.
  for (size_t i = 0; i + 1 < node.args.size(); ++i) {
    const auto* list = node.args[i].arg.as<Arg::List>();
    const auto* next = node.args[i + 1].arg.as<Arg::List>();
    if (list == nullptr || next == nullptr || list->size() != next->size() || list->size() < 2) continue;
    for (size_t item = 0; item < list->size(); ++item) {
      Node& shorter = simpler.emplace_back(node);
      for (const size_t k : {i, i + 1}) eraseRange(*shorter.args[k].arg.as<Arg::List>(), item, item + 1);
    }
  }
  return simpler;
}

}  // namespace

void simplifyArguments(Reducer& reducer) {
  for (size_t i = 0; i < reducer.best().nodes.size(); ++i) {
    const auto attemptNode = [&](const Node& node) {
      return reducer.attemptEdit([&](Graph& graph) { graph.nodes[i] = node; });
    };
    while (std::ranges::any_of(simplerNodes(reducer.best().nodes[i], reducer.values()), attemptNode)) {
    }
  }
}

}  // namespace tensift
