#include "fuzz/generate/generator_filter.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <boost/algorithm/string.hpp>
#include <ranges>

#include "emit/python.h"
#include "graph/ir/inert.h"
#include "graph/ops/catalogue.h"
#include "graph/text/text.h"
#include "graph/text/value_reader.h"
#include "support/error.h"
#include "support/text.h"

namespace tensift {
namespace {

using Names = std::set<std::string, std::less<>>;

constexpr std::string_view kCustom = "custom";

Names allOperators() {
  Names names{std::string(kCond), std::string(kCustom)};
  for (const Operator& op : catalogue()) names.emplace(op.name);
  return names;
}

std::string withoutPrefixes(std::string word, std::initializer_list<std::string_view> prefixes) {
  for (const std::string_view prefix : prefixes) word.erase(0, word.starts_with(prefix) ? prefix.size() : 0);
  return word;
}

// Where an operator and a family have one name, the family needs "family:".
Names operatorsNamed(const std::vector<std::string>& words, std::string_view option) {
  Names names;
  for (const std::string& given : words) {
    const std::string word = withoutPrefixes(given, {"torch.", "ops.", "aten.", "aten::"});
    if (const Operator* op = findOperator(word); op != nullptr || word == kCond || word == kCustom) {
      names.emplace(op != nullptr ? op->name : word);
      continue;
    }
    const std::string family = withoutPrefixes(word, {"family:"});
    std::vector<std::string> known;
    for (const Operator& op : catalogue()) {
      if (op.family == family) names.emplace(op.name);
      known.insert(known.end(), {std::string(op.name), std::string(op.family)});
    }
    if (std::ranges::count(catalogue(), family, &Operator::family) > 0) continue;
    throw InputError(fmt::format("{}: '{}' is neither an operator nor a family that 'tensift ops' lists{}", option,
                                 given, suggestion(word, known)));
  }
  return names;
}

DType dtypeNamed(const std::string& word) {
  if (const std::optional<DType> dtype = parseDType(word)) return *dtype;
  throw InputError(fmt::format("--dtypes: '{}' is none of {}", word,
                               fmt::join(allDTypes() | std::views::transform(&DTypeInfo::name), ", ")));
}

// People write Python's constants, and their shell takes the quotes off a string.
Arg valueNamed(const std::string& word) {
  if (const std::optional<Arg> constant = fixedConstant(boost::to_lower_copy(word))) return *constant;
  try {
    if (const Arg::List values = parseConstants(word); values.size() == 1) return values.front();
  } catch (const GraphError&) {
    return {word};
  }
  return {word};
}

NamedArg optionNamed(const std::string& setting) {
  const size_t equals = setting.find('=');
  std::string key = withoutPrefixes(setting.substr(0, equals), {"torch.", "_", "inductor.", "config."});
  boost::replace_first(key, "dynamo.config.", kDynamoPrefix);
  const auto isInName = [](char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '.'; };
  if (equals >= setting.size() - 1 || key.empty() || std::isalpha(static_cast<unsigned char>(key[0])) == 0 ||
      !std::ranges::all_of(key, isInName)) {
    throw InputError(fmt::format("--config: '{}' is not KEY=VALUE, such as cpp.simdlen=256", setting));
  }
  NamedArg option{key, valueNamed(setting.substr(equals + 1))};
  if (const std::string harm = harmIn(option); !harm.empty()) throw InputError("--config: " + harm);
  return option;
}

}  // namespace

bool GeneratorFilter::allows(const Node& node) const {
  if (excluded.empty()) return true;
  const Operator* op = findOperator(node.op);
  return !excluded.contains(node.isCustom() ? kCustom : op != nullptr ? op->name : node.op);
}

bool GeneratorFilter::allowsFunctionCalls() const { return !excluded.contains(kCond) || !excluded.contains(kCustom); }

bool GeneratorFilter::admits(const Graph& graph) const {
  const auto allowsAll = [&](const auto& body) {
    return std::ranges::all_of(body.nodes, std::bind_front(&GeneratorFilter::allows, this));
  };
  if (!allowsAll(graph) || !std::ranges::all_of(graph.functions, allowsAll)) return false;
  if (dtypes.empty()) return true;
  const auto isData = [&](const Input& input) { return std::ranges::count(dtypes, input.type.dtype) > 0; };
  const auto isIndexOrMask = [](const Input& input) {
    return input.type.dtype == DType::Bool ||
           (info(input.type.dtype).category == Category::Integer && (input.range || input.values));
  };
  const auto fits = [&](const Input& input) { return input.isNumber || isData(input) || isIndexOrMask(input); };
  return std::ranges::all_of(graph.inputs, fits) && (graph.inputs.empty() || std::ranges::any_of(graph.inputs, isData));
}

void GeneratorFilter::setOptionsOf(Graph& graph) const {
  for (const std::string& setting : options) {
    NamedArg option = optionNamed(setting);
    // torch.compile takes a mode or options, not both.
    std::erase_if(graph.options, [&](const NamedArg& other) {
      const bool clashes = isInductorOption(option.keyword) && isInductorOption(other.keyword) &&
                           (option.keyword == "mode" || other.keyword == "mode");
      return clashes || other.keyword == option.keyword;
    });
    graph.options.push_back(std::move(option));
  }
}

GeneratorFilter makeFilter(const std::vector<std::string>& operators, const std::vector<std::string>& excluded,
                           const std::vector<std::string>& dtypes, const std::vector<std::string>& options) {
  GeneratorFilter filter{operatorsNamed(excluded, "--exclude-ops"), !operators.empty(), {}, options};
  std::ranges::transform(dtypes, std::back_inserter(filter.dtypes), dtypeNamed);
  if (filter.namesOperators) {
    std::ranges::set_difference(allOperators(), operatorsNamed(operators, "--ops"),
                                std::inserter(filter.excluded, filter.excluded.end()));
  }
  bool isAnyLeft = false;
  for (const Operator& op : catalogue()) {
    const auto suits = [&](DType dtype) { return admits(op.domain, dtype); };
    if (!filter.dtypes.empty() && std::ranges::none_of(filter.dtypes, suits)) filter.excluded.emplace(op.name);
    isAnyLeft |= !filter.excluded.contains(op.name);
  }
  if (!isAnyLeft) throw InputError("--ops, --exclude-ops and --dtypes leave no operator to try");

  Graph configured;
  filter.setOptionsOf(configured);
  for (const std::string& setting : options) {
    if (std::ranges::count(configured.options, optionNamed(setting).keyword, &NamedArg::keyword) > 0) continue;
    throw InputError("--config: torch.compile takes a mode or Inductor's options, not both");
  }
  return filter;
}

}  // namespace tensift
