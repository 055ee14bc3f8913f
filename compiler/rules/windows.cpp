#include "compiler/rules/pointwise.h"

// Convolution and pooling.
namespace tensift::compiler {
namespace {

// A window that slides over the last dimensions.
struct Window {
  // The name says how many: conv2d.
  explicit Window(const Call& call) : rank(*(call.name().end() - 2) - '0') {}

  // One number stands for all dimensions.
  Dims take(Call& call, std::string_view name, const Dims& fallback) const {
    Dims given = call.integers(name);
    if (given.empty()) given = fallback;
    declineIf(given.empty(), "no window");
    given.resize(rank, given.front());
    return given;
  }

  Size outputSize(const Size& input, int64_t k) const {
    const Size room = input + (2 * padding[k]) - ((size[k] - 1) * dilation[k]) - 1;
    declineIf(room < 0 && !roundsUp, "a window larger than its operand");
    const Size count = (room + (roundsUp ? stride[k] - 1 : 0)) / stride[k] + 1;
    // No window starts in the padding at the end.
    return roundsUp && !((count - 1) * stride[k] < input + padding[k]) ? count - 1 : count;
  }

  // `x` with the positions of the window in place of its last dimensions, and then the window's own.
  Value slideOver(Value x, double fill) const {
    declineIf(x.count() == 0, "an empty operand");
    const int64_t first = x.rank() - rank;
    Sizes shape = x.shape();
    Exprs source = variables(x.rank());
    for (int64_t k = 0; k < rank; ++k) {
      const int64_t d = first + k;
      shape[d] = outputSize(x.size(d), k);
      shape.push_back(size[k]);
      source[d] = variable(d) * stride[k] + variable(x.rank() + k) * dilation[k];
      x = padded(x, d, padding[k], padding[k] + (roundsUp ? stride[k] - 1 : 0), x.number(fill));
    }
    return x.remap(std::move(shape), std::move(source));
  }

  Value reduce(V windows, Op combine, int64_t more = 0) const {
    const Dims all = allDims(windows.rank());
    return windows.reduce(combine, Dims(all.end() - rank - more, all.end()), false);
  }

  int64_t rank;
  Sizes size{};
  Dims stride{};
  Dims padding{};
  Dims dilation{};
  bool roundsUp = false;
};

Value convolution(Call& call) {
  const Value x = call.tensor("input");
  const Value weight = call.tensor("weight");
  const auto bias = call.optionalTensor("bias");
  Window window(call);
  window.stride = window.take(call, "stride", {1});
  window.padding = window.take(call, "padding", {0});
  window.dilation = window.take(call, "dilation", {1});
  const int64_t groups = call.integer("groups", 1);
  declineIf(x.rank() != window.rank + 2 || x.dtype() != weight.dtype() || weight.count() == 0, "this form");
  for (int64_t k = 0; k < window.rank; ++k) window.size.push_back(weight.size(2 + k));

  // The terms are by batch, output channel, position, channel of the group, and place in the window.
  const Value windows = window.slideOver(widened(x), 0);
  const int64_t channel = x.rank();
  Sizes shape = windows.shape();
  shape[1] = weight.size(0);
  shape.insert(shape.begin() + channel, weight.size(1));
  Exprs fromWindows = variables(shape.size());
  fromWindows.erase(fromWindows.begin() + channel);
  fromWindows[1] =
      (groups == 1 ? 0 : variable(1) / (weight.size(0) / groups).expr()) * weight.size(1).expr() + variable(channel);
  Exprs fromWeight = variables(window.rank + 1, channel);
  fromWeight.insert(fromWeight.begin(), variable(1));
  Value result =
      window.reduce(windows.remap(shape, fromWindows) * widened(weight).remap(shape, fromWeight), Op::Add, 1);
  if (bias) result = result + bias->to(result.dtype()).remap(result.shape(), {variable(1)});
  return result.to(x.dtype());
}

Window poolingWindow(Call& call, bool hasDilation) {
  Window window(call);
  const Dims size = window.take(call, "kernel_size", {});
  window.size.assign(size.begin(), size.end());
  window.stride = window.take(call, "stride", size);
  window.padding = window.take(call, "padding", {0});
  window.dilation = hasDilation ? window.take(call, "dilation", {1}) : Dims(window.rank, 1);
  window.roundsUp = call.flag("ceil_mode");
  return window;
}

Value maxPool(V x, Call& call) {
  const Window window = poolingWindow(call, true);
  return window.reduce(window.slideOver(x, isFloat(x.dtype()) ? -INFINITY : info(x.dtype()).lowest), Op::Max);
}

Value averagePool(V x, Call& call) {
  const Window window = poolingWindow(call, false);
  const bool countsPadding = call.flag("count_include_pad", true);
  const int64_t divisor = call.integer("divisor_override", 0);
  declineIf(!isFloat(x.dtype()), "integers");
  const Value sums = window.reduce(window.slideOver(widened(x), 0), Op::Add);
  Expr count = 1;
  for (int64_t k = 0; k < window.rank; ++k) {
    const int64_t d = x.rank() - window.rank + k;
    const int64_t margin = countsPadding ? window.padding[k] : 0;
    const Expr start = variable(d) * window.stride[k] - window.padding[k];
    Expr end = start + window.size[k].expr();
    if (!countsPadding || !call.planted(Fault::PoolOverhang)) end = operation(Op::Min, end, x.size(d).expr() + margin);
    count = count * (end - operation(Op::Max, start, -margin));
  }
  return (sums / x.generate(sums.shape(), divisor != 0 ? divisor : count).to(sums.dtype())).to(x.dtype());
}

}  // namespace

Rules windowRules() {
  return {
      {"conv1d conv2d conv3d", convolution},
      {"max_pool1d max_pool2d max_pool3d", inOwnType(maxPool)},
      {"avg_pool1d avg_pool2d avg_pool3d", inOwnType(averagePool)},
  };
}

}  // namespace tensift::compiler
