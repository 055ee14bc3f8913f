#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "compiler/rules/call.h"

// How each operator decomposes. The rules assume a call that eager accepts.
namespace tensift::compiler {

struct Rule {
  // `formula` gives a Value or Results.
  template <typename Formula>
  Rule(std::string_view names, Formula formula)
      : operators(names), decompose([=](Call& call) { return Results{formula(call)}; }) {}

  // What `bisect` calls it.
  std::string_view name() const { return operators.substr(0, operators.find(' ')); }

  // With spaces between them. Each stands for its in-place and out= forms too.
  std::string_view operators;
  std::function<Results(Call&)> decompose;
};

using Rules = std::vector<Rule>;

Rules arithmeticRules();
Rules functionRules();
Rules logicRules();
Rules viewRules();
Rules copyRules();
Rules indexingRules();
Rules creationRules();
Rules reductionRules();
Rules orderRules();
Rules productRules();
Rules windowRules();
Rules normRules();

// Null if there is none.
const Rule* findRule(std::string_view op);

// What several families share.

// The operand and the arguments `dim` and `keepdim`, as most reductions take them.
struct Reduction {
  explicit Reduction(Call& call) : x(call.tensor()), dims(call.dims(x.rank())), keep(call.flag("keepdim")) {}

  Value over(Op combine, const Value& values) const { return values.reduce(combine, dims, keep); }

  Value x;
  Dims dims;
  bool keep;
};

Value mean(const Value& x, const Dims& dims, bool keepDims);
Value softmax(const Value& x, int64_t dim);
// `x` from `start` on along `dim`, and `background` elsewhere.
Value placed(const Value& x, int64_t dim, const Size& start, const Value& background);
Value padded(const Value& x, int64_t dim, const Size& before, const Size& after, const Value& fill);
// The views that these operators take, for those that scatter to the same places.
Value selected(const Value& x, Call& call);
Value sliced(const Value& x, Call& call);
Value diagonalOf(const Value& x, Call& call);
Value diagonalOf(const Value& x, int64_t offset, int64_t rows, int64_t columns);
// `whole`, with `values` in the place of `view`, which is one remap of it.
Value replaced(const Value& whole, const Value& view, const Value& values);

}  // namespace tensift::compiler
