#include <algorithm>
#include <numeric>

#include "compiler/backends/backends.h"
#include "compiler/errors.h"

namespace tensift::compiler {
namespace {

// Expressions are evaluated for this many points at a time, one operation after the other.
constexpr int64_t kBlock = 128;

// The points of some ranges, in row-major order.
struct Space {
  // Each with the number of its variable.
  SmallVector<std::pair<int64_t, int64_t>> ranges;
  int64_t points = 1;

  void add(const Exprs& sizes, int64_t first, const Memory& memory) {
    for (const Expr size : sizes) {
      ranges.emplace_back(evaluateSize(size, memory.symbols), first++);
      points *= ranges.back().first;
    }
  }

  void fill(int64_t variable, int64_t start, int64_t count, Cell* out) const {
    int64_t period = 1;
    auto range = ranges.rbegin();
    for (; range->second != variable; ++range) period *= range->first;
    int64_t value = start / period % range->first;
    for (int64_t left = period - (start % period); count > 0; --count) {
      *out++ = value;
      if (--left > 0) continue;
      left = period;
      if (++value == range->first) value = 0;
    }
  }
};

void checkInside(const Cell* indices, int64_t count, uint64_t size) {
  uint64_t largest = 0;
  for (int64_t i = 0; i < count; ++i) largest = std::max<uint64_t>(largest, indices[i]);
  require(largest < size, "an access stays inside its buffer");
}

// Evaluates some expressions over a space, block by block.
class Sweep {
 public:
  // `reduced` has the results of the reductions, for each of these points.
  Sweep(const Space& space, const Memory& memory, const ExprTable<const Cell*>& reduced)
      : space_(space), memory_(memory), reduced_(reduced), width_(std::min(space.points, kBlock)) {
    steps().clear();
  }

  void need(Expr expr) {
    if (positions_.get(expr) != 0) return;
    if (expr->op != Op::Reduce) std::ranges::for_each(expr->operands, [&](Expr operand) { need(operand); });
    steps().push_back(expr);
    positions_.set(expr, steps().size());
  }

  // Calls `use(start, count)` once the columns hold the values of those points.
  template <typename Use>
  void run(const Use& use) {
    if (columns().size() < steps().size() * width_) columns().resize(steps().size() * width_);
    base_ = columns().data() - width_;
    for (int64_t start = 0; start < space_.points; start += kBlock) {
      const int64_t count = std::min(kBlock, space_.points - start);
      for (const Expr step : steps()) {
        if (start == 0 || step->variables != 0 || step->hasReduce) compute(step, start, count);
      }
      use(start, count);
    }
  }

  Cell* column(Expr expr) const { return base_ + (positions_.get(expr) * width_); }

 private:
  // Kept from sweep to sweep, since most are too short to pay for memory of their own.
  static std::vector<Expr>& steps() {
    static thread_local std::vector<Expr> kept;
    return kept;
  }
  static std::vector<Cell>& columns() {
    static thread_local std::vector<Cell> kept;
    return kept;
  }

  void compute(Expr expr, int64_t start, int64_t count) const {
    Cell* out = column(expr);
    switch (expr->op) {
      case Op::Constant: std::fill_n(out, count, expr->payload); return;
      case Op::Symbol: std::fill_n(out, count, memory_.symbols[expr->payload]); return;
      case Op::Variable: return space_.fill(expr->payload, start, count, out);
      case Op::Reduce: std::copy_n(reduced_.get(expr) + start, count, out); return;
      case Op::Cast: return convert(expr[0]->dtype, expr->dtype, column(expr[0]), out, count);
      case Op::Load: {
        const Cell* indices = column(expr[0]);
        checkInside(indices, count, memory_.sizes[expr->payload]);
        std::transform(indices, indices + count, out, [data = memory_.data[expr->payload]](Cell i) { return data[i]; });
        return;
      }
      case Op::Select: {
        const Cell* conditions = column(expr[0]);
        const std::array<const Cell*, 2> sides{column(expr[2]), column(expr[1])};
        for (int64_t i = 0; i < count; ++i) out[i] = sides[conditions[i] != 0 ? 1 : 0][i];
        return;
      }
      default: return evaluate(expr->op, expr[0]->dtype, column(expr[0]), column(expr->operands.back()), out, count);
    }
  }

  const Space& space_;
  const Memory& memory_;
  const ExprTable<const Cell*>& reduced_;
  int64_t width_;
  // In `steps`, counted from 1.
  ExprTable<int64_t> positions_;
  Cell* base_ = nullptr;
};

// One block's worth of a reduction whose groups have `length` points. A running one has a result for each point.
void reduceBlock(Expr reduce, const Cell* values, int64_t start, int64_t count, int64_t length, bool isRunning,
                 Cell* results) {
  const Cell identity = identityOf(reduce->combine(), reduce->dtype);
  for (int64_t done = 0; done < count;) {
    const int64_t point = start + done;
    const int64_t run = isRunning ? 1 : std::min(length - (point % length), count - done);
    Cell& result = results[isRunning ? point : point / length];
    const Cell partial = point % length == 0 ? identity : isRunning ? results[point - 1] : result;
    result = accumulate(reduce->combine(), reduce->dtype, partial, values + done, run);
    done += run;
  }
}

void store(const Store& store, const Sweep& sweep, int64_t count, const Memory& memory) {
  const Cell* indices = sweep.column(store.place[0]);
  const Cell* values = sweep.column(store.value);
  Cell* data = memory.data[store.place->payload];
  checkInside(indices, count, memory.sizes[store.place->payload]);
  for (int64_t i = 0; i < count; ++i) {
    Cell& element = data[indices[i]];
    element = store.combine ? evaluate(*store.combine, store.value->dtype, element, values[i]) : values[i];
  }
}

}  // namespace

void interpret(const Loop& nest, const Memory& memory) {
  Space outer;
  outer.add(nest.outer, 0, memory);
  if (outer.points == 0) return;
  Space whole = outer;
  whole.add(nest.inner, kFirstInner, memory);
  const bool isScan = nest.kind == Loop::Kind::Scan;
  const Space& stored = isScan ? whole : outer;

  const Exprs reductions = reductionsOf(nest);
  std::vector<Cell> results(reductions.size() * stored.points);
  ExprTable<const Cell*> reduced;
  if (!reductions.empty()) {
    const auto resultsOf = [&](size_t k) { return results.data() + (k * stored.points); };
    Sweep terms(whole, memory, reduced);
    for (size_t k = 0; k < reductions.size(); ++k) {
      terms.need(reductions[k][0]);
      std::fill_n(resultsOf(k), stored.points, identityOf(reductions[k]->combine(), reductions[k]->dtype));
      reduced.set(reductions[k], resultsOf(k));
    }
    terms.run([&](int64_t start, int64_t count) {
      for (size_t k = 0; k < reductions.size(); ++k) {
        reduceBlock(reductions[k], terms.column(reductions[k][0]), start, count, whole.points / outer.points, isScan,
                    resultsOf(k));
      }
    });
  }

  Sweep values(stored, memory, reduced);
  for (const Store& each : nest.stores) {
    values.need(each.place[0]);
    values.need(each.value);
  }
  values.run([&](int64_t /*start*/, int64_t count) {
    for (const Store& each : nest.stores) store(each, values, count, memory);
  });
}

}  // namespace tensift::compiler
