#include <map>

#include "compiler/backends/backends.h"
#include "compiler/backends/llvm_function.h"

namespace tensift::compiler {
namespace {

// The innermost range runs a vector at a time, under a mask that switches off the lanes past its end.
class NestEmitter {
 public:
  NestEmitter(const Loop& nest, Context& context) : nest_(nest), context_(context), reductions_(reductionsOf(nest)) {}

  std::string emit(std::string_view name) {
    const bool isVectorized = nest_.kind == Loop::Kind::Map && !nest_.outer.empty() && context_.rewrites("vectorize");
    forEachPoint(nest_.outer, 0, isVectorized, [&] {
      if (reductions_.empty() && nest_.kind != Loop::Kind::Scan) return emitStores();
      emitReductions();
    });
    return code_.finish(name);
  }

 private:
  void forEachPoint(const Exprs& ranges, int64_t first, bool isVectorized, const std::function<void()>& body,
                    size_t depth = 0) {
    known_.clear();
    if (depth == ranges.size()) return body();
    const int lanes = isVectorized && depth + 1 == ranges.size() ? kLanes : 1;
    const Register end = emit(ranges[depth]);
    const std::string counter = code_.local();
    const std::string label = code_.freshName("for");
    code_.line("store i64 0, ptr {}", counter);
    code_.line("br label %{}", label);
    code_.label(label);
    const Register index = variables_[first + depth] = {code_.value("load i64, ptr {}", counter)};
    code_.line("br i1 {0}, label %{1}.body, label %{1}.end", code_.value("icmp slt {}, {}", index.typed(), end.name),
               label);
    code_.label(label + ".body");
    if (lanes > 1) {
      vectorVariable_ = first + depth;
      const Register start = code_.splat(index, lanes);
      laneIndices_ = {code_.value("add {}, <i64 0, i64 1, i64 2, i64 3>", start.typed()), lanes};
      mask_ = code_.value("icmp slt {}, {}", laneIndices_.typed(), code_.splat(end, lanes).name);
    }
    forEachPoint(ranges, first, isVectorized, body, depth + 1);
    vectorVariable_.reset();
    known_.clear();
    code_.line("store i64 {}, ptr {}", code_.value("add {}, {}", index.typed(), lanes), counter);
    code_.line("br label %{}", label);
    code_.label(label + ".end");
  }

  void emitReductions() {
    const bool isScan = nest_.kind == Loop::Kind::Scan;
    const int lanes = !isScan && !nest_.inner.empty() && context_.rewrites("vectorize-reduction") ? kLanes : 1;
    const auto identity = [&](Expr reduce) {
      return code_.splat({std::to_string(identityOf(reduce->combine(), reduce->dtype))}, lanes);
    };
    std::map<uint32_t, std::string> partials;
    const auto partial = [&](Expr reduce) {
      return Register{code_.value("load {}, ptr {}", Register{"", lanes}.type(), partials[reduce->id]), lanes};
    };
    for (const Expr reduce : reductions_)
      code_.line("store {}, ptr {}", identity(reduce).typed(), partials[reduce->id] = code_.local());

    forEachPoint(nest_.inner, kFirstInner, lanes > 1, [&] {
      for (const Expr reduce : reductions_) {
        Register term = code_.splat(emit(reduce[0]), lanes);
        if (lanes > 1)
          term = code_.select(mask_, term,
                              context_.planted(Fault::VectorTail) ? code_.splat({"0"}, lanes) : identity(reduce));
        reduced_[reduce->id] = code_.operation(reduce->combine(), reduce->dtype, partial(reduce), term);
        code_.line("store {}, ptr {}", reduced_[reduce->id].typed(), partials[reduce->id]);
      }
      if (isScan) emitStores();
    });
    if (isScan) return;
    for (const Expr reduce : reductions_) reduced_[reduce->id] = acrossLanes(reduce, partial(reduce));
    emitStores();
  }

  Register acrossLanes(Expr reduce, const Register& vector) {
    if (vector.lanes == 1) return vector;
    const auto lane = [&](int k) { return Register{code_.value("extractelement {}, i64 {}", vector.typed(), k)}; };
    Register total = lane(0);
    for (int k = 1; k < vector.lanes; ++k) total = code_.operation(reduce->combine(), reduce->dtype, total, lane(k));
    return total;
  }

  void emitStores() {
    for (const Store& store : nest_.stores) {
      Register value = emit(store.value);
      if (store.combine) value = code_.operation(*store.combine, store.value->dtype, emit(store.place), value);
      if (!vectorVariable_) {
        code_.line("store {}, ptr {}", value.typed(), address(store.place, true).name);
        continue;
      }
      const bool isDense = strideOf(store.place[0], *vectorVariable_) == 1 && context_.rewrites("dense-store");
      const Register place = address(store.place, isDense);
      code_.line("call void @llvm.masked.{}({}, {} align 8 {}, {})", isDense ? "store" : "scatter",
                 code_.splat(value, kLanes).typed(), place.type("ptr"), place.name, typedMask());
    }
  }

  std::string typedMask() const { return fmt::format("<{} x i1> {}", kLanes, mask_); }

  Register address(Expr access, bool isOfFirstLane) {
    const Register index = isOfFirstLane ? emit(access[0], true) : code_.splat(emit(access[0]), kLanes);
    const std::string buffer =
        code_.value("load ptr, ptr {}", code_.value("getelementptr ptr, ptr %buffers, i64 {}", access->payload));
    return {code_.value("getelementptr i64, ptr {}, {}", buffer, index.typed()), index.lanes};
  }

  Register emitLoad(Expr load, bool isScalar) {
    const Expr stride = isScalar ? Expr() : strideOf(load[0], *vectorVariable_);
    const bool isUniform = stride == 0 || (!stride && load[0]->hasLoad && context_.planted(Fault::UniformLoad));
    if (isScalar || (isUniform && context_.rewrites("uniform-load")))
      return {code_.value("load i64, ptr {}", address(load, true).name)};
    const bool isDense = stride == 1 && context_.rewrites("dense-load");
    const Register place = address(load, isDense);
    return {code_.value("call <{0} x i64> @llvm.masked.{1}({2} align 8 {3}, {4}, <{0} x i64> zeroinitializer)", kLanes,
                        isDense ? "load" : "gather", place.type("ptr"), place.name, typedMask()),
            kLanes};
  }

  // What is the same in all lanes stays a scalar.
  Register emit(Expr expr, bool isOfFirstLane = false) {
    const bool isScalar = isOfFirstLane || !vectorVariable_ || (expr->variables >> *vectorVariable_ & 1U) == 0;
    Register& result = known_[{expr->id, isScalar}];
    if (result.name.empty()) result = compute(expr, isScalar);
    return result;
  }

  Register compute(Expr expr, bool isScalar) {
    const auto operand = [&](size_t k) { return code_.splat(emit(expr[k], isScalar), isScalar ? 1 : kLanes); };
    switch (expr->op) {
      case Op::Constant: return {std::to_string(expr->payload)};
      case Op::Symbol:
        return {code_.value("load i64, ptr {}", code_.value("getelementptr i64, ptr %symbols, i64 {}", expr->payload))};
      case Op::Variable: return isScalar ? variables_.at(expr->payload) : laneIndices_;
      case Op::Load: return emitLoad(expr, isScalar);
      case Op::Reduce: return reduced_.at(expr->id);
      case Op::Cast: return code_.cast(expr[0]->dtype, expr->dtype, operand(0));
      case Op::Select: {
        const std::string mask = code_.value("icmp ne {}, zeroinitializer", operand(0).typed());
        const Register chosen = operand(1);
        return code_.select(mask, chosen, operand(2));
      }
      default: {
        const Register first = operand(0);
        return code_.operation(expr->op, expr[0]->dtype, first, expr->operands.size() > 1 ? operand(1) : first);
      }
    }
  }

  const Loop& nest_;
  Context& context_;
  Exprs reductions_;
  LlvmFunction code_;
  std::map<int64_t, Register> variables_;
  // Inside a vectorized range: its variable, that variable in each lane, and the lanes that are in range.
  std::optional<int64_t> vectorVariable_;
  Register laneIndices_;
  std::string mask_;
  // By the numbers of expressions.
  std::map<uint32_t, Register> reduced_;
  std::map<std::pair<uint32_t, bool>, Register> known_;
};

}  // namespace

std::string emitLlvm(const LoopProgram& program, Context& context) {
  std::string text =
      fmt::format("declare void @{}(i32, i32, ptr, ptr, ptr, i64)\ndeclare void @{}(i32, i32, ptr, ptr, i64)\n\n",
                  kEvaluateSymbol, kConvertSymbol);
  for (size_t position = 0; position < program.loops.size(); ++position) {
    const Loop& loop = program.loops[position];
    if (loop.isNest()) text += NestEmitter(loop, context).emit(fmt::format("loop{}", position));
  }
  return text;
}

}  // namespace tensift::compiler
