#include "compiler/rules/pointwise.h"

// Normalization, and the losses that are distances.
namespace tensift::compiler {
namespace {

Value standardized(V x, const Dims& dims, double epsilon) {
  const Value deviation = x - mean(x, dims, true);
  return deviation / sqrt(mean(deviation * deviation, dims, true) + epsilon);
}

Value perChannel(V vector, V like) { return vector.to(like.dtype()).flattened().remap(like.shape(), {variable(1)}); }

// Takes the arguments `weight` and `bias`.
struct Affine {
  explicit Affine(Call& call) : weight(call.optionalTensor("weight")), bias(call.optionalTensor("bias")) {}

  Value applyTo(Value x, Value (*align)(V, V)) const {
    if (weight) x = x * align(*weight, x);
    return bias ? x + align(*bias, x) : x;
  }

  std::optional<Value> weight;
  std::optional<Value> bias;
};

Dims lastDims(V x, Call& call) {
  const Dims all = allDims(x.rank());
  return {all.end() - call.integers("normalized_shape").size(), all.end()};
}

Value layerNorm(Call& call) {
  const Value x = call.tensor("input");
  const Dims dims = lastDims(x, call);
  const Affine affine(call);
  const Value result = standardized(widened(x), dims, call.real("eps", 1e-5));
  return affine.applyTo(result, [](V part, V like) { return part.to(like.dtype()); }).to(x.dtype());
}

Value rmsNorm(Call& call) {
  const Value given = call.tensor("input");
  const Dims dims = lastDims(given, call);
  const auto weight = call.optionalTensor("weight");
  declineIf(weight && weight->dtype() != given.dtype(), "two dtypes");
  const Value x = widened(given);
  const Value result = x / sqrt(mean(x * x, dims, true) + call.real("eps"));
  return (weight ? result * widened(*weight) : result).to(given.dtype());
}

Value groupNorm(Call& call) {
  const Value x = call.tensor("input");
  const int64_t groups = call.integer("num_groups");
  const Affine affine(call);
  declineIf(x.count() == 0, "an empty operand");
  const Value grouped = widened(x).reshape({x.size(0), groups, x.count() / (x.size(0) * groups)});
  return affine.applyTo(standardized(grouped, {2}, call.real("eps", 1e-5)).reshape(x.shape()), perChannel)
      .to(x.dtype());
}

Value batchNorm(Call& call) {
  const Value given = call.tensor("input");
  const Affine affine(call);
  const auto centre = call.optionalTensor("running_mean");
  const auto variance = call.optionalTensor("running_var");
  const bool measures = call.flag(call.is("batch_norm") ? "training" : "use_input_stats");
  if (measures && (centre || variance)) throw Unsupported("running statistics, which are written without a mark");
  declineIf(given.count() == 0, "an empty operand");
  call.skip("momentum");
  const double epsilon = call.real("eps");
  declineIf(epsilon == 0, "no epsilon");
  call.skip("cudnn_enabled");
  const Value x = widened(given);
  Dims dims = allDims(x.rank());
  dims.erase(dims.begin() + (call.is("batch_norm") ? 1 : 0), dims.begin() + 2);
  const Value result = measures ? standardized(x, dims, epsilon)
                                : (x - perChannel(*centre, x)) / sqrt(perChannel(*variance, x) + epsilon);
  return affine.applyTo(result, perChannel).to(given.dtype());
}

auto distance(Value (*lossOf)(V gap, Call&)) {
  return inOwnType([=](V x, Call& call) {
    const Value gap = abs(x - call.tensor("target"));
    declineIf(!isFloat(x.dtype()), "integers");
    // None, the mean, the sum.
    const int64_t reduction = call.integer("reduction", 1);
    const Value losses = lossOf(widened(gap), call);
    const Dims all = allDims(losses.rank());
    return (reduction == 0   ? losses
            : reduction == 1 ? mean(losses, all, false)
                             : losses.reduce(Op::Add, all, false))
        .to(x.dtype());
  });
}

Value smoothed(V gap, Call& call) {
  const bool isHuber = call.is("huber_loss");
  const double edge = call.real(isHuber ? "delta" : "beta", 1);
  return where(gap < edge, gap * gap * 0.5 / (isHuber ? 1 : edge), (gap - (0.5 * edge)) * (isHuber ? edge : 1));
}

}  // namespace

Rules normRules() {
  return {
      {"layer_norm", layerNorm},
      {"rms_norm", rmsNorm},
      {"group_norm", groupNorm},
      {"batch_norm instance_norm", batchNorm},
      {"l1_loss", distance([](V gap, Call&) { return gap; })},
      {"mse_loss", distance([](V gap, Call&) { return gap * gap; })},
      {"smooth_l1_loss huber_loss", distance(smoothed)},
  };
}

}  // namespace tensift::compiler
