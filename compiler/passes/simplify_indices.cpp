#include <algorithm>

#include "compiler/ir/bounds.h"
#include "compiler/ir/linear.h"
#include "compiler/passes/passes.h"

namespace tensift::compiler {
namespace {

// Works on one node whose operands are simple already.
class IndexSimplifier {
 public:
  IndexSimplifier(const Loop& loop, Context& context) : loop_(loop), context_(context) {}

  Expr operator()(Expr expr) {
    if (expr->op == Op::Select && expr[0]->isConstant() && rewrites("known-condition"))
      return expr[expr[0]->payload != 0 ? 1 : 2];
    if (isComparison(expr->op) && expr[0]->isIndex && expr[1]->isIndex) return comparison(expr);
    if (!expr->isIndex || expr->variables == 0) return expr;
    switch (expr->op) {
      case Op::Variable: return bounds(expr).high == 0 && rewrites("single-iteration") ? Expr(int64_t{0}) : expr;
      case Op::Max:
      case Op::Min: return extreme(expr);
      case Op::Div:
      case Op::Mod: break;
      default: return expr;
    }
    if (!expr[1]->isConstant() || expr[1]->payload <= 0 || !bounds(expr[0]).isFinite()) return expr;
    const Expr dividend = sum(expr[0]);
    return expr->op == Op::Div ? quotient(dividend, expr[1]->payload) : remainder(dividend, expr[1]->payload);
  }

  // Collects terms, and joins the quotients and remainders that a reshape has made.
  Expr sum(Expr index) {
    if (index->operands.empty() || !bounds(index).isFinite()) return index;
    LinearForm form(index);
    while (joinDigits(form)) {
    }
    const Expr collected = form.expr();
    return collected->weight < index->weight && rewrites("collect-terms") ? collected : index;
  }

 private:
  bool rewrites(std::string_view name) { return context_.rewrites(name); }
  Bounds bounds(Expr index) const { return boundsOf(index, loop_); }

  // y / n * n + x % n is y, if x and y differ by a multiple of n.
  static bool joinDigits(LinearForm& form) {
    for (const auto [low, times] : form.terms) {
      if (low->op != Op::Mod || !low[1]->isConstant() || low[1]->payload <= 0) continue;
      const int64_t n = low[1]->payload;
      for (const auto [high, scale] : form.terms) {
        if (high->op != Op::Div || !high[1]->isConstant() || high[1]->payload <= 0 || high[1]->payload % n != 0)
          continue;
        const Expr y = high[0] / (high[1]->payload / n);
        if (scale != evaluate(Op::Mul, DType::I64, times, n) || LinearForm(y - low[0]).splitBy(n).second.expr() != 0)
          continue;
        form.add(y - low - high * n, times);
        return true;
      }
    }
    return false;
  }

  // Whether it is y / m, for an m that can be multiplied by n.
  static bool isSmallQuotient(Expr x, int64_t n) {
    return x->op == Op::Div && x[1]->isConstant() && x[1]->payload > 0 && x[1]->payload <= INT32_MAX && n <= INT32_MAX;
  }

  // The quotient, if it is the same for all of `range`.
  static std::optional<int64_t> fixedQuotient(const Bounds& range, int64_t n) {
    const double low = std::floor(range.low / static_cast<double>(n));
    if (!range.isFinite() || low != std::floor(range.high / static_cast<double>(n))) return std::nullopt;
    return static_cast<int64_t>(low);
  }

  Expr quotient(Expr x, int64_t n) {
    if (isSmallQuotient(x, n) && rewrites("quotient-of-quotient")) return x[0] / (x[1] * n);
    if (const auto fixed = fixedQuotient(bounds(x), n); fixed && rewrites("known-quotient")) return *fixed;
    const LinearForm form(x);
    const auto [multiples, rest] = form.splitBy(n);
    if (const auto fixed = fixedQuotient(bounds(rest.expr()), n); fixed && rewrites("divide-multiples")) {
      return multiples.expr() + *fixed;
    }
    for (const auto& [factor, c] : form.terms) {
      if (c <= 1 || c >= n || (n % c != 0 && !context_.planted(Fault::UnevenFraction))) continue;
      const auto [coarse, fine] = form.splitBy(c);
      const Bounds range = bounds(fine.expr());
      if (range.low >= 0 && range.high < static_cast<double>(c) && rewrites("drop-fraction"))
        return coarse.expr() / (n / c);
    }
    return x / n;
  }

  Expr remainder(Expr x, int64_t n) {
    const Expr rest = LinearForm(x).splitBy(n).second.expr();
    if (rest->weight < x->weight && bounds(rest).isFinite() && rewrites("drop-multiples")) x = rest;
    Bounds range = bounds(x);
    if (context_.planted(Fault::ModuloBound) && range.high == static_cast<double>(n)) --range.high;
    if (const auto fixed = fixedQuotient(range, n); fixed && rewrites("drop-modulo")) return x - (*fixed * n);
    return x % n;
  }

  Expr extreme(Expr expr) {
    const Bounds a = bounds(expr[0]);
    const Bounds b = bounds(expr[1]);
    if ((a.high > b.low && b.high > a.low) || !rewrites("drop-clamp")) return expr;
    return expr[(a.high <= b.low) == (expr->op == Op::Min) ? 0 : 1];
  }

  Expr comparison(Expr expr) {
    const Bounds a = bounds(expr[0]);
    const Bounds b = bounds(expr[1]);
    const bool isLess = expr->op == Op::Less;
    const bool always = isLess ? a.high < b.low : expr[0] == expr[1];
    const bool never = isLess ? a.low >= b.high : a.high < b.low || b.high < a.low;
    return (always || never) && rewrites("known-comparison") ? constant(DType::Bool, always ? 1 : 0) : expr;
  }

  const Loop& loop_;
  Context& context_;
};

}  // namespace

void simplifyIndices(LoopProgram& program, Context& context) {
  for (Loop& loop : program.loops) {
    IndexSimplifier simplifier(loop, context);
    rewriteStores(loop, Rewriter([](Expr expr) { return expr->variables != 0; },
                                 [&](Expr /*old*/, Expr expr) {
                                   if (expr->op != Op::Load) return simplifier(expr);
                                   return withOperands(expr, {simplifier.sum(expr[0])});
                                 }));
  }
}

}  // namespace tensift::compiler
