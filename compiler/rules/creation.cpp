#include "compiler/rules/pointwise.h"

namespace tensift::compiler {
namespace {

// With `out=`, that decides the dtype.
DType wantedType(Call& call, DType fallback) { return call.dtype(call.out() ? call.out()->dtype() : fallback); }

// The name says where the shape and the value come from: ones_like, new_full.
Value filled(Call& call) {
  const auto says = [&](std::string_view part) { return call.name().find(part) != std::string_view::npos; };
  const bool keepsShape = says("_like") || call.is("fill") || call.is("zero");
  const std::optional<Value> model = keepsShape || says("new_") ? std::optional(call.tensor()) : std::nullopt;
  const Sizes shape = keepsShape ? model->shape() : call.is("scalar_tensor") ? Sizes() : call.sizes();
  const Operand value =
      says("zero") || says("ones") ? Operand{call.generate({}, says("ones") ? 1 : 0)} : call.operand("fill_value");
  const DType dtype = wantedType(call, model ? model->dtype() : call.is("full") ? resultType({value}) : DType::F32);
  call.skip("memory_format");
  return value.value.to(dtype).expand(shape);
}

Value arange(Call& call) {
  bool isWhole = true;
  const auto next = [&](std::string_view name, std::optional<double> fallback) {
    isWhole &= !call.nextIs<double>(name);
    return call.real(name, fallback);
  };
  const double start = next("start", {});
  const double end = next("end", {});
  const double step = next("step", 1);
  const DType dtype = wantedType(call, isWhole ? DType::I64 : DType::F32);
  declineIf(!isWhole && !isFloat(dtype), "fractions for integers");
  declineIf(std::max({std::abs(start), std::abs(end), std::abs(step)}) > INT32_MAX, "huge numbers");
  const Value steps = call.generate({static_cast<int64_t>(std::ceil((end - start) / step))}, variable(0));
  return (steps.to(isWhole ? DType::I64 : DType::F64) * step + start).to(dtype);
}

Value eye(Call& call) {
  const int64_t rows = call.integer("n");
  const int64_t columns = call.integer("m", rows);
  return call.generate({rows, columns}, operation(Op::Equal, variable(0), variable(1)))
      .to(wantedType(call, DType::F32));
}

}  // namespace

Rules creationRules() {
  return {
      {"full zeros ones scalar_tensor zeros_like ones_like full_like new_zeros new_ones new_full fill zero", filled},
      {"arange", arange},
      {"eye", eye},
  };
}

}  // namespace tensift::compiler
