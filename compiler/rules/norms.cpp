#include "compiler/rules/pointwise.h"

// Normalization, and the losses that are distances.
namespace tensift::compiler {
namespace {

// What is taken away from an operand, and what the rest is multiplied by.
struct Statistics {
  Value centre;
  Value scale;
};

Statistics measure(V x, const Dims& dims, double epsilon) {
  // Equal numbers then have no deviation at all, as in eager, where the scale would blow up a last place.
  const Value centre = mean(x.to(DType::F64), dims, true).to(x.dtype());
  const Value deviation = x - centre;
  return {centre, 1 / sqrt(mean(deviation * deviation, dims, true) + epsilon)};
}

// Along the second dimension of `like`, with extents of 1 after it.
Value perChannel(V vector, V like) {
  Sizes shape(like.rank() - 1, 1);
  shape[0] = vector.count();
  return vector.to(like.dtype()).reshape(shape);
}

// Takes the arguments `weight` and `bias`.
struct Affine {
  explicit Affine(Call& call) : weight(call.optionalTensor("weight")), bias(call.optionalTensor("bias")) {}

  // Eager folds the centre into the bias. That loses digits, but decides what comes of an infinite weight.
  Value applyByChannel(V x, const Statistics& statistics) const {
    const Value scale = weight ? statistics.scale * perChannel(*weight, x) : statistics.scale;
    const Value shift = bias ? perChannel(*bias, x) : x.number(0);
    const Value folded = x * scale + (shift - statistics.centre * scale);
    return where(isInfinite(scale), folded, (x - statistics.centre) * scale + shift);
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
  const auto [centre, scale] = measure(widened(x), dims, call.real("eps", 1e-5));
  Value result = (widened(x) - centre) * scale;
  if (affine.weight) result = result * affine.weight->to(result.dtype());
  return (affine.bias ? result + affine.bias->to(result.dtype()) : result).to(x.dtype());
}

Value rmsNorm(Call& call) {
  const Value given = call.tensor("input");
  const Dims dims = lastDims(given, call);
  const auto weight = call.optionalTensor("weight");
  declineIf(weight && weight->dtype() != given.dtype(), "two dtypes");
  const Value x = widened(given);
  const Value result = x * (1 / sqrt(mean(x * x, dims, true) + call.real("eps")));
  return (weight ? result * widened(*weight) : result).to(given.dtype());
}

Value groupNorm(Call& call) {
  const Value x = call.tensor("input");
  const int64_t groups = call.integer("num_groups");
  const Affine affine(call);
  declineIf(x.count() == 0, "an empty operand");
  const Value grouped = widened(x).reshape({x.size(0), groups, x.count() / (x.size(0) * groups)});
  const auto [centre, scale] = measure(grouped, {2}, call.real("eps", 1e-5));
  Sizes shape(x.rank(), 1);
  std::copy_n(x.shape().begin(), 2, shape.begin());
  const Exprs group{variable(0), variable(1) / (x.size(1) / groups).expr(), 0};
  return affine.applyByChannel(widened(x), {centre.remap(shape, group), scale.remap(shape, group)}).to(x.dtype());
}

Results batchNorm(Call& call) {
  const Value given = call.tensor("input");
  const Affine affine(call);
  const auto centre = call.optionalTensor("running_mean");
  const auto variance = call.optionalTensor("running_var");
  const bool measures = call.flag(call.is("instance_norm") ? "use_input_stats" : "training");
  if (measures && (centre || variance)) throw Unsupported("running statistics, which are written without a mark");
  declineIf(given.count() == 0, "an empty operand");
  call.skip("momentum");
  const double epsilon = call.real("eps");
  declineIf(epsilon == 0, "no epsilon");
  call.skip("cudnn_enabled");
  const Value x = widened(given);
  Dims dims = allDims(x.rank());
  dims.erase(dims.begin() + (call.is("instance_norm") ? 0 : 1), dims.begin() + 2);
  const Statistics statistics = measures
                                    ? measure(x, dims, epsilon)
                                    : Statistics{perChannel(*centre, x), 1 / sqrt(perChannel(*variance, x) + epsilon)};
  const Value result = affine.applyByChannel(x, statistics).to(given.dtype());
  if (!call.is("native_batch_norm")) return {result};
  declineIf(!measures || isHalf(given.dtype()), "statistics of another type");
  return {result, statistics.centre.flattened(), statistics.scale.flattened()};
}

auto distance(Value (*lossOf)(V gap, Call&)) {
  return inOwnType([=](V x, Call& call) {
    const Value gap = abs(x - call.tensor("target"));
    declineIf(!isFloat(x.dtype()), "integers");
    // None, the mean, the sum.
    const int64_t reduction = call.integer("reduction", 1);
    declineIf(reduction < 0 || reduction > 2, "an unknown reduction");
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
      {"batch_norm native_batch_norm instance_norm", batchNorm},
      {"l1_loss", distance([](V gap, Call&) { return gap; })},
      {"mse_loss", distance([](V gap, Call&) { return gap * gap; })},
      {"smooth_l1_loss huber_loss", distance(smoothed)},
  };
}

}  // namespace tensift::compiler
