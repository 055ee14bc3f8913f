#include "compiler/rules/rules.h"

#include <ranges>

#include "compiler/compiler.h"

namespace tensift::compiler {

const Rule* findRule(std::string_view op) {
  static const auto kRules = [] {
    boost::unordered_flat_map<std::string_view, Rule> byOperator;
    for (const auto family : {arithmeticRules, functionRules, logicRules, viewRules, copyRules, indexingRules,
                              creationRules, reductionRules, orderRules, productRules, windowRules, normRules}) {
      for (const Rule& rule : family()) {
        for (const auto name : std::views::split(rule.operators, ' '))
          byOperator.emplace(std::string_view(name.begin(), name.end()), rule);
      }
    }
    return byOperator;
  }();
  if (op.ends_with('_')) op.remove_suffix(1);
  const auto found = kRules.find(op);
  return found == kRules.end() ? nullptr : &found->second;
}

bool hasRuleFor(std::string_view op) { return findRule(op) != nullptr; }

}  // namespace tensift::compiler
