#include "compiler/backends/llvm_function.h"

#include <map>

#include "compiler/backends/backends.h"

namespace tensift::compiler {
namespace {

using Spellings = std::map<Op, std::string_view>;

const Spellings kRealInstructions{{Op::Add, "fadd"}, {Op::Sub, "fsub"}, {Op::Mul, "fmul"}, {Op::Div, "fdiv"}};
const Spellings kRealIntrinsics{{Op::Abs, "fabs"},  {Op::Sqrt, "sqrt"},   {Op::Floor, "floor"},
                                {Op::Ceil, "ceil"}, {Op::Trunc, "trunc"}, {Op::Round, "nearbyint"}};
const Spellings kIntegerInstructions{{Op::Add, "add"}, {Op::Sub, "sub"}, {Op::Mul, "mul"},
                                     {Op::And, "and"}, {Op::Or, "or"},   {Op::Xor, "xor"}};

bool hasInstructions(DType dtype) { return isFloat(dtype) ? info(dtype).bits >= 32 : dtype != DType::U64; }

}  // namespace

std::string Register::type(std::string_view element) const {
  return lanes == 1 ? std::string(element) : fmt::format("<{} x {}>", lanes, element);
}

std::string LlvmFunction::local() {
  const std::string name = freshName("%local");
  locals_ += fmt::format("  {} = alloca <{} x i64>\n", name, kLanes);
  return name;
}

std::string LlvmFunction::finish(std::string_view name) const {
  return fmt::format("define void @{}(ptr noalias %buffers, ptr noalias %symbols) {{\n{}{}  ret void\n}}\n\n", name,
                     locals_, body_);
}

Register LlvmFunction::splat(const Register& scalar, int lanes) {
  if (scalar.lanes == lanes) return scalar;
  if (!scalar.name.starts_with('%')) return {fmt::format("splat (i64 {})", scalar.name), lanes};
  const std::string type = Register{"", lanes}.type();
  const std::string first = value("insertelement {} poison, {}, i64 0", type, scalar.typed());
  return {value("shufflevector {0} {1}, {0} poison, <{2} x i32> zeroinitializer", type, first, lanes), lanes};
}

Register LlvmFunction::select(const std::string& mask, const Register& a, const Register& b) {
  return {value("select {} {}, {}, {}", a.type("i1"), mask, a.typed(), b.typed()), a.lanes};
}

std::string LlvmFunction::asReal(const Register& a) { return value("bitcast {} to {}", a.typed(), a.type("double")); }

Register LlvmFunction::fromReal(const std::string& real, DType dtype, int lanes) {
  Register result{real, lanes};
  if (dtype == DType::F32) {
    const std::string rounded = value("fptrunc {} {} to {}", result.type("double"), real, result.type("float"));
    result.name = value("fpext {} {} to {}", result.type("float"), rounded, result.type("double"));
  }
  return {value("bitcast {} {} to {}", result.type("double"), result.name, result.type()), lanes};
}

Register LlvmFunction::fromMask(const std::string& mask, int lanes) {
  const Register like{"", lanes};
  return {value("zext {} {} to {}", like.type("i1"), mask, like.type()), lanes};
}

Register LlvmFunction::wrapped(const Register& a, DType dtype) {
  if (dtype == DType::Bool) return fromMask(value("icmp ne {}, zeroinitializer", a.typed()), a.lanes);
  if (info(dtype).bits == 64) return a;
  const std::string narrow = a.type(fmt::format("i{}", info(dtype).bits));
  const std::string low = value("trunc {} to {}", a.typed(), narrow);
  return {value("{} {} {} to {}", info(dtype).lowest == 0 ? "zext" : "sext", narrow, low, a.type()), a.lanes};
}

Register LlvmFunction::callHelper(const char* helper, int first, int second, std::initializer_list<Register> operands) {
  std::string pointers;
  for (const Register& operand : operands) {
    const std::string place = local();
    line("store {}, ptr {}", operand.typed(), place);
    pointers += fmt::format("ptr {}, ", place);
  }
  const Register& like = *operands.begin();
  const std::string result = local();
  line("call void @{}(i32 {}, i32 {}, {}ptr {}, i64 {})", helper, first, second, pointers, result, like.lanes);
  return {value("load {}, ptr {}", like.type(), result), like.lanes};
}

// The result has no name if there is no instruction for it.
Register LlvmFunction::onReals(Op op, DType dtype, const Register& a, const Register& b) {
  const std::string type = a.type("double");
  const std::string x = asReal(a);
  const std::string y = asReal(b);
  const auto compare = [&](std::string_view how, const std::string& left, const std::string& right) {
    return value("fcmp {} {} {}, {}", how, type, left, right);
  };
  if (kRealInstructions.contains(op))
    return fromReal(value("{} {} {}, {}", kRealInstructions.at(op), type, x, y), dtype, a.lanes);
  if (kRealIntrinsics.contains(op))
    return fromReal(value("call {0} @llvm.{1}({0} {2})", type, kRealIntrinsics.at(op), x), dtype, a.lanes);
  if (op == Op::Neg) return fromReal(value("fneg {} {}", type, x), DType::F64, a.lanes);
  if (isComparison(op)) return fromMask(compare(op == Op::Less ? "olt" : "oeq", x, y), a.lanes);
  if (op != Op::Max && op != Op::Min) return {};
  return select(compare("uno", y, y), b, select(compare(op == Op::Max ? "olt" : "ogt", x, y), b, a));
}

Register LlvmFunction::onIntegers(Op op, DType dtype, const Register& a, const Register& b) {
  const auto apply = [&](std::string_view instruction, const Register& left, const Register& right) {
    return Register{value("{} {}, {}", instruction, left.typed(), right.name), a.lanes};
  };
  const Register zero = splat({"0"}, a.lanes);
  if (kIntegerInstructions.contains(op)) return wrapped(apply(kIntegerInstructions.at(op), a, b), dtype);
  if (op == Op::Neg) return wrapped(apply("sub", zero, a), dtype);
  if (isComparison(op)) return fromMask(apply(op == Op::Less ? "icmp slt" : "icmp eq", a, b).name, a.lanes);
  if (op == Op::Max || op == Op::Min) return select(apply(op == Op::Max ? "icmp slt" : "icmp sgt", a, b).name, b, a);
  // Only a literal is known not to trap.
  const bool isPositiveLiteral = b.name.find_first_of("%-") == std::string::npos && b.name != zero.name;
  if ((op != Op::Div && op != Op::Mod) || !isPositiveLiteral) return {};
  const Register rest = apply("srem", a, b);
  const std::string isNegative = apply("icmp slt", rest, zero).name;
  if (op == Op::Mod) return select(isNegative, apply("add", rest, b), rest);
  const Register truncated = apply("sdiv", a, b);
  return apply("sub", truncated, fromMask(isNegative, a.lanes));
}

Register LlvmFunction::operation(Op op, DType dtype, const Register& a, const Register& b) {
  if (hasInstructions(dtype)) {
    Register result = isFloat(dtype) ? onReals(op, dtype, a, b) : onIntegers(op, dtype, a, b);
    if (!result.name.empty()) return result;
  }
  return callHelper(kEvaluateSymbol, static_cast<int>(op), static_cast<int>(dtype), {a, b});
}

Register LlvmFunction::cast(DType from, DType to, const Register& a) {
  if (!isFloat(from) && !isFloat(to)) return wrapped(a, to);
  if (isFloat(from) && to == DType::F64) return a;
  if (isFloat(from) && to == DType::F32) return fromReal(asReal(a), to, a.lanes);
  // A wider integer would be rounded twice on its way to a float.
  if (!isFloat(from) && hasInstructions(from) && (to == DType::F64 || (to == DType::F32 && info(from).bits < 64))) {
    return fromReal(value("sitofp {} to {}", a.typed(), a.type("double")), to, a.lanes);
  }
  return callHelper(kConvertSymbol, static_cast<int>(from), static_cast<int>(to), {a});
}

}  // namespace tensift::compiler
