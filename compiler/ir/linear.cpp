#include "compiler/ir/linear.h"

#include <algorithm>

namespace tensift::compiler {
namespace {

int64_t plusTimes(uint64_t sum, uint64_t a, uint64_t b) { return static_cast<int64_t>(sum + (a * b)); }

}  // namespace

void LinearForm::add(Expr index, int64_t times) {
  if (index->isConstant()) {
    constant = plusTimes(constant, index->payload, times);
  } else if (index->op == Op::Add || index->op == Op::Sub) {
    add(index[0], times);
    add(index[1], plusTimes(0, times, index->op == Op::Add ? 1 : -1));
  } else if (index->op == Op::Mul && (index[0]->isConstant() || index[1]->isConstant())) {
    const size_t number = index[0]->isConstant() ? 0 : 1;
    add(index[1 - number], plusTimes(0, times, index[number]->payload));
  } else {
    auto term = std::ranges::find(terms, index, &Term::factor);
    if (term == terms.end()) term = terms.insert(term, {index, 0});
    term->coefficient = plusTimes(term->coefficient, times, 1);
    if (term->coefficient == 0) terms.erase(term);
  }
}

Expr LinearForm::expr() const {
  SmallVector<Term> sorted = terms;
  std::ranges::sort(sorted, std::greater<>(),
                    [](const Term& term) { return std::pair(term.coefficient, term.factor->id); });
  Expr sum = 0;
  const auto append = [&](Expr factor, int64_t coefficient) {
    sum = coefficient < 0 && coefficient != INT64_MIN ? sum - factor * -coefficient : sum + factor * coefficient;
  };
  const bool startsWithConstant = !sorted.empty() && sorted.front().coefficient < 0;
  if (startsWithConstant) sum = constant;
  for (const auto& [factor, coefficient] : sorted) append(factor, coefficient);
  if (!startsWithConstant) append(1, constant);
  return sum;
}

std::pair<LinearForm, LinearForm> LinearForm::splitBy(int64_t divisor) const {
  LinearForm multiples;
  LinearForm rest;
  for (const Term& term : terms) {
    const bool isMultiple = term.coefficient % divisor == 0;
    (isMultiple ? multiples : rest).terms.push_back({term.factor, term.coefficient / (isMultiple ? divisor : 1)});
  }
  multiples.constant = evaluate(Op::Div, DType::I64, constant, divisor);
  rest.constant = evaluate(Op::Mod, DType::I64, constant, divisor);
  return {multiples, rest};
}

}  // namespace tensift::compiler
