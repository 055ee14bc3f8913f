#include "fuzz/schedule/features.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "emit/python.h"
#include "fuzz/generate/inputs.h"
#include "graph/ir/settings.h"
#include "graph/ops/catalogue.h"
#include "oracle/eager/eager.h"
#include "outcome/signature.h"
#include "support/text.h"

namespace tensift {
namespace {

// A vector register holds at least this many elements.
constexpr int64_t kVectorLength = 8;

std::string kindOfNumber(double value) {
  if (!std::isfinite(value) || std::abs(value) == 1 || value == 0) return fmt::format("{}", value);
  const double size = std::abs(value);
  return fmt::format("{}{}", value < 0 ? "-" : "",
                     size < 1e-6  ? "tiny"
                     : size < 1   ? "small"
                     : size > 100 ? "huge"
                                  : "");
}

std::string kindOf(const Arg& arg) {
  if (const auto* list = arg.as<Arg::List>()) {
    std::set<std::string> kinds;
    for (const Arg& item : *list) kinds.insert(kindOf(item));
    return fmt::format("{} {}", std::min<size_t>(list->size(), 3), kinds);
  }
  if (const auto* number = arg.as<int64_t>()) return "int " + kindOfNumber(static_cast<double>(*number));
  if (const auto* number = arg.as<double>()) return "float " + kindOfNumber(*number);
  if (const auto* flag = arg.as<bool>()) return *flag ? "true" : "false";
  if (const auto* text = arg.as<std::string>()) return *text;
  if (const auto* dtype = arg.as<DType>()) return std::string(info(*dtype).name);
  if (const auto* symbol = arg.as<Symbol>()) return symbol->name.starts_with("torch.") ? symbol->name : "function";
  if (const auto* read = arg.as<ReadNumber>())
    return !read->dim ? "item" : read->steps.empty() ? "size" : "computed size";
  return arg.is<Ref>() ? "value" : "none";
}

std::string kindOf(const Shape& shape) {
  if (elementCount(shape) <= 1) return fmt::format("{} elements, rank 0: {}", elementCount(shape), shape.empty());
  return fmt::format("rank {}, has 1: {}, vectors: {}", std::min<size_t>(shape.size(), 4),
                     std::ranges::count(shape, 1) > 0, shape.back() >= kVectorLength);
}

std::vector<std::string> odditiesOf(const Input& input) {
  std::vector<std::string> oddities;
  if (input.isNumber) oddities.emplace_back("number");
  if (input.strides) oddities.emplace_back(std::ranges::count(*input.strides, 0) > 0 ? "expanded" : "strided");
  if (input.type.rank() >= 4 && input.strides == channelsLastStrides(input.type.shape))
    oddities.emplace_back("channels last");
  for (const InputFlag& flag : kInputFlags) {
    if (input.*flag.isSet) oddities.emplace_back(flag.name);
  }
  if (input.offset != 0) oddities.emplace_back("offset");
  if (!input.shares.empty()) oddities.emplace_back("shared");
  if (!input.dynamicDims.empty()) oddities.emplace_back("dynamic");
  if (!input.specials.empty() || input.values) oddities.emplace_back("edge values");
  return oddities;
}

std::vector<std::string> modesOf(const Graph& graph) {
  std::vector<std::string> modes;
  for (const Setting& setting : allSettings()) {
    if (setting.isSet(graph)) modes.push_back(setting.spelling(graph));
  }
  for (const NamedArg& option : graph.options) {
    if (!isInductorOption(option.keyword)) modes.push_back(option.keyword);
  }
  return modes;
}

class Collector {
 public:
  explicit Collector(const Graph& graph) : graph_(graph), modes_(modesOf(graph)) {}

  void visit(const EagerSession& session, const Node& node) {
    const std::string op = nameOf(node);
    const std::string_view family = familyOf(node);
    std::vector<std::string> operands = node.operands();
    std::vector<DType> dtypes;
    for (size_t i = 0; i < operands.size(); ++i) {
      addSource(op, family, std::min<size_t>(i, 2), operands[i]);
      if (i > 0 && operands[i] == operands.front()) add(op, "same operand twice");
      if (session.hasTensor(operands[i])) dtypes.push_back(session.typeOf(operands[i]).dtype);
    }
    const TensorType primary =
        session.typeOf(!operands.empty() && session.hasTensor(operands[0]) ? operands[0] : node.results[0]);
    const int category = static_cast<int>(info(primary.dtype).category);
    add(op, info(primary.dtype).name);
    add(op, kindOf(primary.shape));
    for (const DType dtype : dtypes) {
      if (dtype != primary.dtype)
        add(op, category, "beside", static_cast<int>(info(dtype).category), dtype > primary.dtype);
    }
    for (size_t i = 0; i < node.args.size(); ++i) {
      const NamedArg& named = node.args[i];
      if (!named.arg.is<Ref>() || !named.keyword.empty())
        add(op, category, named.keyword.empty() ? std::to_string(i) : named.keyword, kindOf(named.arg));
    }
    for (const std::string& mode : modes_) add(op, mode);
    for (const NamedArg& option : graph_.options) add(family, option.keyword);
    if (node.mutates()) addLaterWrite(session, node);
    for (const std::string& result : node.results) producers_[result] = &node;
  }

  std::vector<uint32_t> features() const { return {features_.begin(), features_.end()}; }

 private:
  template <typename... Parts>
  void add(const Parts&... parts) {
    features_.insert(static_cast<uint32_t>(stableHash(fmt::format("{}", std::tie(parts...)))));
  }

  std::string nameOf(const Node& node) const {
    if (!node.isCustom()) return node.op;
    const Function& function = *graph_.findFunction(node.callees().front());
    return fmt::format("custom {} {}", function.mutates(), function.hasOutVariant);
  }

  static std::string_view familyOf(const Node& node) {
    const Operator* row = findOperator(node.op);
    return row == nullptr ? "function" : row->family;
  }

  // Pairs of all operators are too many to try, so one of the two stands for its family. Chains of three tell programs
  // apart where a generator uses few operators.
  void addSource(const std::string& op, std::string_view family, size_t position, const std::string& operand) {
    if (const auto producer = producers_.find(operand); producer != producers_.end()) {
      add(familyOf(*producer->second), "into", op);
      add(nameOf(*producer->second), "into", family);
      for (const std::string& mode : modes_) add(familyOf(*producer->second), "into", op, mode);
      if (std::ranges::count(graph_.outputs, operand) > 0) add(nameOf(*producer->second), "returned and into", family);
      for (const std::string& earlier : producer->second->operands()) {
        if (producers_.contains(earlier)) add(nameOf(*producers_[earlier]), nameOf(*producer->second), op);
      }
    } else if (const auto input = std::ranges::find(graph_.inputs, operand, &Input::name);
               input != graph_.inputs.end()) {
      for (const std::string& oddity : odditiesOf(*input)) add(op, position, oddity, graph_.backward);
    }
  }

  void addLaterWrite(const EagerSession& session, const Node& write) {
    const auto isWritten = [&](const std::string& name) { return session.shareStorage(name, write.results.front()); };
    for (const Node& earlier : std::span(graph_.nodes.data(), &write)) {
      const bool hasRead = std::ranges::any_of(earlier.operands(), isWritten);
      const bool hasMade = std::ranges::any_of(earlier.results, isWritten);
      if (!hasRead && !hasMade) continue;
      add(nameOf(earlier), "written later", hasRead, hasMade, graph_.backward);
      add(familyOf(earlier), "written later by", nameOf(write), hasRead, hasMade);
    }
  }

  const Graph& graph_;
  std::vector<std::string> modes_;
  std::map<std::string, const Node*> producers_;
  std::set<uint32_t> features_;
};

}  // namespace

std::vector<uint32_t> featuresOf(const Graph& graph) {
  Collector collector(graph);
  size_t ran = 0;
  const RunResult result = watchEager(graph, [&](const EagerSession& session, size_t call, const Node& node) {
    if (call == 0) collector.visit(session, node);
    ++ran;
  });
  if (!result.failure || graph.nodes.empty()) return collector.features();
  // Each of eager's checks is one that a compiler may lack.
  return {static_cast<uint32_t>(stableHash(graph.nodes.at(std::min(ran, graph.nodes.size() - 1)).op +
                                           maskMessage(firstLine(result.failure->message))))};
}

}  // namespace tensift
