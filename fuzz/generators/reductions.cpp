// Several reductions of one matrix, along its rows, its columns and groups of either, as norms, their gradients and
// block scaling have them. A scheduler fuses those only if their sizes fit, which random operators seldom achieve.

#include "fuzz/generate/inputs.h"
#include "fuzz/generate/sequence.h"

namespace tensift {
namespace {

// Empty once a step has failed.
using Value = std::string;

const std::vector<Shape> kSizes{{4, 8, 16},    {6, 24, 32}, {9, 12, 64},   {17, 33, 40}, {16, 96, 128},
                                {35, 70, 256}, {8, 16, 16}, {3, 32, 1280}, {2, 4, 4608}};
constexpr int kMostSteps = 30;

class Matrices {
 public:
  Matrices(ProgramBuilder& builder, Shape shape)
      : builder_(builder), random_(builder.random()), shape_(std::move(shape)) {
    values_.push_back(input(shape_));
    if (random_.chance(0.12)) {
      const int64_t inner = random_.pick(builder.swarm().extents);
      keep(call("mm", input({shape_[0], inner}), {{Ref{input({inner, shape_[1]})}}}));
    }
  }

  void step() {
    using Step = Value (Matrices::*)(const Value&);
    const Step chosen =
        random_.oneOf({&Matrices::pointwise, &Matrices::pointwise, &Matrices::normalize, &Matrices::alongOneAxis,
                       &Matrices::alongBothAxes, &Matrices::inGroups, &Matrices::inGroups, &Matrices::inLanes,
                       &Matrices::moved, &Matrices::moved, &Matrices::written});
    keep((this->*chosen)(Value(random_.chance(0.8) ? values_.back() : random_.pick(values_))));
  }

 private:
  Value pointwise(const Value& x) {
    if (random_.chance(0.15)) return call("to", x, {{random_.oneOf({DType::F32, DType::F32, DType::BF16})}});
    if (random_.chance(0.35)) return call(random_.oneOf({"abs", "relu", "tanh", "sigmoid", "neg"}), x);
    if (random_.chance(0.3)) return call(random_.oneOf({"add", "mul", "sub"}), x, {{random_.oneOf({0.5, 2.0, -3.0})}});
    return combine(
        x, random_.chance(0.3) ? random_.pick(values_) : input(random_.oneOf({shape_, {shape_[1]}, {shape_[0], 1}})));
  }

  Value normalize(const Value& x) {
    if (random_.chance(0.3)) return call(random_.oneOf({"softmax", "log_softmax"}), x, {{int64_t{1}}});
    return call(random_.oneOf({"layer_norm", "rms_norm"}), x, {integerList({shape_[1]}), {Ref{input({shape_[1]})}}});
  }

  Value alongOneAxis(const Value& x) { return combine(x, reduce(x, random_.chance(0.8) ? 1 : 0)); }

  // The shape stays, so the loops on both sides still fit, but an element is no longer where its producer left it.
  Value moved(const Value& x) {
    if (x.empty()) return x;
    const Shape shape = builder_.typeOf(x).shape;
    const int64_t axis = random_.between(0, std::ssize(shape) - 1);
    const int64_t cut = random_.oneOf({int64_t{1}, shape[axis] / 2, shape[axis] - 1});
    const auto part = [&](int64_t start, int64_t end) { return call("slice", x, {{axis}, {start}, {end}}); };
    switch (random_.below(6)) {
      case 0: return call("flip", x, {integerList({axis})});
      case 1: return call("roll", x, {integerList({cut}), integerList({axis})});
      case 2: return call("reshape", call("transpose", x, {{int64_t{-2}}, {int64_t{-1}}}), {integerList(shape)});
      case 3: {
        const int64_t lanes = random_.oneOf({2, 2, 4, 8});
        if (shape.back() % lanes != 0) return "";
        const auto split = random_.oneOf<Shape>({{-1, lanes, shape.back() / lanes}, {-1, shape.back() / lanes, lanes}});
        const Value swapped = call("transpose", call("reshape", x, {integerList(split)}), {{int64_t{1}}, {int64_t{2}}});
        return call("reshape", swapped, {integerList(shape)});
      }
      case 4: {
        Shape padding(2 * (shape.size() - axis), 0);
        padding[padding.size() - 1 - random_.below(2)] = cut;
        return call("constant_pad_nd", part(cut, shape[axis]), {integerList(padding)});
      }
      default: {
        const Value second = part(cut, shape[axis]);
        const Value first = call("neg", part(0, cut));
        return first.empty() || second.empty()
                   ? ""
                   : addNode(builder_, "cat", {{Arg::List{{Ref{second}}, {Ref{first}}}}, {axis}});
      }
    }
  }

  // As a residual or a running statistic is.
  Value written(const Value& x) {
    const Value source = random_.chance(0.5) ? x : reduce(x, random_.between(0, 1));
    if (source.empty()) return "";
    const Value destination =
        builder_.typeOf(source).shape == shape_ ? random_.pick(values_) : input(builder_.typeOf(source).shape);
    return call(random_.oneOf({"add_", "mul_", "copy_"}), destination, {{Ref{source}}});
  }

  Value alongBothAxes(const Value& x) {
    const Value columns = reduce(random_.chance(0.5) ? x : pointwise(x), 0);
    if (random_.chance(0.3)) call("tanh", columns);
    if (random_.chance(0.2)) combine(x, columns);
    const Value rows = reduce(x, 1);
    return random_.chance(0.5) ? combine(x, rows) : "";
  }

  Value inGroups(const Value& x) {
    const int64_t axis = random_.chance(0.75) ? 1 : 0;
    const int64_t size = random_.oneOf({2, 3, 4, 8, 8, 16, 16, 32});
    if (shape_[axis] % size != 0) return "";
    Shape grouped = shape_;
    grouped[axis] /= size;
    grouped.insert(grouped.begin() + axis + 1, size);
    const bool isStrided = random_.chance(0.15);
    if (isStrided) std::swap(grouped[axis], grouped[axis + 1]);
    const Value groups = call("reshape", x, {integerList(grouped)});
    Value scales = reduce(random_.chance(0.2) ? moved(groups) : groups, isStrided ? axis : axis + 1);
    if (random_.chance(0.4)) scales = call("sigmoid", scales);
    if (random_.chance(0.25)) scales = moved(scales);
    if (random_.chance(0.15) && !scales.empty()) scales = combine(scales, input(builder_.typeOf(scales).shape));
    return random_.chance(0.7) ? call("reshape", combine(groups, scales), {integerList(shape_)}) : "";
  }

  // Neighbours or halves of each row meet, as in packing, rotations and gates.
  Value inLanes(const Value& x) {
    const int64_t lanes = random_.oneOf({2, 2, 4});
    if (shape_[1] % lanes != 0) return "";
    const bool interleaves = random_.chance(0.7);
    const int64_t width = shape_[1] / lanes;
    const auto lane = [&](int64_t number) {
      const int64_t start = number % lanes * (interleaves ? 1 : width);
      return call("slice", x,
                  {{int64_t{1}}, {start}, {interleaves ? shape_[1] : start + width}, {interleaves ? lanes : 1}});
    };
    const int64_t number = random_.between(0, lanes - 1);
    const Value first = lane(number);
    combine(first, lane(number + random_.between(1, lanes - 1)));
    return "";
  }

  Value reduce(const Value& x, int64_t axis) {
    const std::string op = random_.oneOf(
        {"sum", "sum", "sum", "sum", "mean", "amax", "amax", "amax", "amin", "prod", "max", "argmax", "logsumexp"});
    return call(op, x, {op == "prod" || op == "max" || op == "argmax" ? Arg{axis} : integerList({axis}), {true}});
  }

  Value combine(const Value& x, const Value& y) {
    return y.empty() ? "" : call(random_.oneOf({"add", "sub", "mul", "mul", "maximum"}), x, {{Ref{y}}});
  }

  Value call(const std::string& op, const Value& x, std::vector<Arg> more = {}) {
    return addStep(builder_, op, x, std::move(more));
  }

  Value input(const Shape& shape) {
    return builder_.addInput(sampleInput(random_, builder_.swarm(), {builder_.swarm().dtypes.front(), shape}));
  }

  void keep(const Value& x) {
    if (!x.empty() && builder_.typeOf(x).shape == shape_) values_.push_back(x);
  }

  ProgramBuilder& builder_;
  Random& random_;
  const Shape shape_;
  std::vector<Value> values_;
};

}  // namespace

std::optional<Graph> reductionsProgram(const Generation& generation) {
  using enum DType;
  Random& random = generation.random;
  SwarmConfig swarm = sequenceSwarm(generation, kSizes, {F32, F32, F32, F32, BF16, F16});
  const Shape shape{random.pick(swarm.extents), random.chance(0.6) ? swarm.extents.back() : random.pick(swarm.extents)};
  const size_t operators = generation.operators.value_or(random.between(4, 14));
  ProgramBuilder builder(random, std::move(swarm), {}, generation.onTrial, operators);
  Matrices matrices(builder, shape);
  for (int steps = 0; steps < kMostSteps && !builder.isFull(); ++steps) matrices.step();
  if (builder.nodeCount() < std::min<size_t>(operators, 3)) return std::nullopt;
  return builder.finish(builder.someResults());
}

}  // namespace tensift
