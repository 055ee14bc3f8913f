#include "fuzz/roles.h"

#include <algorithm>
#include <numeric>

#include "fuzz/inputs.h"

namespace tensift {
namespace {

// Samples the arguments of one node in order, so that each can depend on those before it.
class Sampler {
 public:
  Sampler(ProgramBuilder& builder, const std::string& lead)
      : builder_(builder), random_(builder.random()), lead_(lead), first_(builder.typeOf(lead)), dim_(anyDim()) {}

  Arg sample(Role role) {
    switch (role) {
      case Role::Tensor:
      case Role::Matrix:
      case Role::Batch:
      case Role::Stack:
      case Role::Sparse:
      case Role::Mask: return {Ref{lead_}};
      case Role::Peer: return peer();
      case Role::PeerOrNumber: return random_.chance(0.3) ? number() : peer();
      case Role::PeerMask: return tensorOf({DType::Bool, narrowerShape()});
      case Role::SameType: return tensorOf(first_);
      case Role::RightFactor: return rightFactor();
      case Role::LinearWeight: return tensorOf({first_.dtype, {sampleExtent(random_), extentOf(rank() - 1)}});
      case Role::NormWeight: return tensorOf({first_.dtype, list_});
      case Role::Indices: return indices({random_.between(1, 4)});
      case Role::GatherIndices: return indices(withExtent(random_.between(1, 4)));
      case Role::JoinList: return tensorList(true);
      case Role::StackList: return tensorList(false);
      case Role::Dim: return {spelled(anyDim(), rank())};
      case Role::OtherDim: return {spelled((dim_ + random_.between(1, rank() - 1)) % rank(), rank())};
      case Role::NewDim: return {spelled(random_.between(0, rank()), rank() + 1)};
      case Role::JoinDim: return {spelled(dim_, rank())};
      case Role::Dims: return someDims(random_.between(1, rank()));
      case Role::Permutation: return someDims(rank());
      case Role::Position: return {spelled(random_.below(extentOf(dim_)), extentOf(dim_))};
      case Role::Length: return {random_.between(random_.chance(0.05) ? 0 : 1, extentOf(dim_))};
      case Role::Step: return {random_.between(1, 3)};
      case Role::Diagonal: return {random_.between(-2, 2)};
      case Role::Shifts: return integers(random_.between(1, std::min<int64_t>(rank(), 2)), -4, 4);
      case Role::ShiftDims: return integers(std::ssize(list_), -rank(), rank() - 1);
      case Role::NewShape: return newShape();
      case Role::WiderShape: return widerShape();
      case Role::Repeats: return integers(rank() + random_.below(2), 1, 2);
      case Role::Padding: return integers(2 * random_.between(1, std::min<int64_t>(rank(), 2)), -1, 2);
      case Role::TrailingShape: return trailingShape();
      case Role::Flag: return {random_.chance(0.5)};
      case Role::Number:
      case Role::Bound: return role == Role::Bound && random_.chance(0.2) ? Arg{} : number();
      case Role::Positive: return {random_.oneOf({0.1, 0.5, 1.0, 2.0})};
      case Role::Negative: return {random_.oneOf({-0.1, -0.5, -1.0, -2.0})};
      case Role::Exponent:
        return random_.chance(0.5) ? Arg{random_.between(0, 3)} : Arg{random_.oneOf({-2.0, -1.0, -0.5, 0.5, 1.5, 2.0})};
      case Role::ElementType: return {sampleDType(random_)};
      case Role::Approximation: return {std::string(random_.oneOf({"none", "tanh"}))};
    }
    return {};
  }

  // Remembers what later arguments depend on, whether it was sampled or kept.
  void note(Role role, const Arg& arg) {
    if (role == Role::Dim && arg.is<int64_t>() && rank() > 0) dim_ = ((*arg.as<int64_t>() % rank()) + rank()) % rank();
    if (role != Role::Shifts && role != Role::TrailingShape) return;
    forEachLeaf(arg, [&](const Arg& item) { list_.push_back(item.is<int64_t>() ? *item.as<int64_t>() : 1); });
  }

 private:
  int64_t rank() const { return first_.rank(); }
  int64_t anyDim() { return random_.below(rank()); }
  int64_t extentOf(int64_t dim) const { return rank() == 0 ? 1 : first_.shape[dim]; }
  // From the front or from the back.
  int64_t spelled(int64_t index, int64_t count) { return random_.chance(0.25) ? index - count : index; }

  Shape withExtent(int64_t extent) const {
    Shape shape = first_.shape;
    if (rank() > 0) shape[dim_] = extent;
    return shape;
  }

  Arg number() {
    if (random_.chance(isFloat(first_.dtype) ? 0.3 : 0.85)) return {random_.oneOf<int64_t>({0, 1, 1, -1, 2, 3, -2, 5})};
    return {random_.oneOf({0.0, 1.0, -1.0, 0.5, 2.0, -0.25, 0.1, 1.5, 3.0})};
  }

  Arg integers(int64_t count, int64_t low, int64_t high) {
    Shape values(count);
    for (int64_t& value : values) value = random_.between(low, high);
    return integerList(values);
  }

  Arg someDims(int64_t count) {
    Shape dims(std::max(rank(), count));
    std::iota(dims.begin(), dims.end(), 0);
    random_.shuffle(dims);
    dims.resize(count);
    for (int64_t& dim : dims) dim = spelled(dim, rank());
    return integerList(dims);
  }

  // A value of the program if one fits, which gives diamonds and shared subexpressions, or else a new input.
  template <typename Fits>
  Arg existingOrNew(const Fits& fits, const TensorType& otherwise) {
    std::vector<const Operand*> fitting;
    for (const Operand& operand : builder_.operands()) {
      if (!operand.type.sparse && fits(operand.type)) fitting.push_back(&operand);
    }
    if (!fitting.empty() && random_.chance(0.6)) return {Ref{random_.pick(fitting)->name}};
    return {Ref{builder_.addInput(sampleInput(random_, otherwise))}};
  }

  Arg tensorOf(const TensorType& wanted) {
    return existingOrNew([&](const TensorType& type) { return type == wanted; }, wanted);
  }

  Shape narrowerShape() {
    if (random_.chance(0.5)) return first_.shape;
    Shape shape(first_.shape.begin() + random_.between(0, rank()), first_.shape.end());
    for (int64_t& extent : shape) extent = random_.chance(0.3) ? 1 : extent;
    return shape;
  }

  Arg peer() {
    const auto broadcasts = [&](const TensorType& type) {
      const auto agree = [](int64_t a, int64_t b) { return a == b || a == 1 || b == 1; };
      return std::equal(type.shape.rbegin(), type.shape.rbegin() + std::min(rank(), type.rank()), first_.shape.rbegin(),
                        agree);
    };
    const bool ownDType = first_.dtype == DType::Bool || random_.chance(0.15);
    return existingOrNew(broadcasts, {ownDType ? sampleDType(random_) : first_.dtype, narrowerShape()});
  }

  Arg rightFactor() {
    Shape shape(first_.shape.begin(), first_.shape.end() - std::min<int64_t>(rank(), 2));
    if (random_.chance(0.2)) shape.clear();
    shape.push_back(extentOf(rank() - 1));
    if (shape.size() > 1 || random_.chance(0.9)) shape.push_back(sampleExtent(random_));
    return tensorOf({first_.dtype, shape});
  }

  Arg indices(Shape shape) {
    Input input{"", {DType::I64, std::move(shape)}, static_cast<uint64_t>(random_.below(1000))};
    input.range = {0, static_cast<double>(std::max<int64_t>(extentOf(dim_), 1))};
    return {Ref{builder_.addInput(std::move(input))}};
  }

  Arg tensorList(bool extentsMayDiffer) {
    Arg::List list{{Ref{lead_}}};
    for (int64_t more = random_.oneOf({0, 1, 1, 1, 2, 2}); more > 0; --more) {
      const bool differs = extentsMayDiffer && random_.chance(0.5);
      list.push_back(tensorOf({random_.chance(0.1) ? sampleDType(random_) : first_.dtype,
                               differs ? withExtent(sampleExtent(random_)) : first_.shape}));
    }
    return {std::move(list)};
  }

  // Deals the prime factors of the element count out to new dimensions.
  Arg newShape() {
    Shape shape(random_.between(1, 4), 1);
    int64_t rest = elementCount(first_.shape);
    if (rest == 0) random_.pick(shape) = 0;
    for (int64_t factor = 2; rest > 1; ++factor) {
      for (; rest % factor == 0; rest /= factor) random_.pick(shape) *= factor;
    }
    if (random_.chance(0.3)) random_.pick(shape) = -1;
    return integerList(shape);
  }

  Arg widerShape() {
    Shape shape = first_.shape;
    for (int64_t& extent : shape) extent = extent == 1 ? sampleExtent(random_) : random_.oneOf({extent, int64_t{-1}});
    if (shape.empty() || random_.chance(0.5)) shape.insert(shape.begin(), random_.between(1, 3));
    return integerList(shape);
  }

  Arg trailingShape() {
    const int64_t count = std::min<int64_t>(rank(), random_.oneOf({1, 1, 1, 2}));
    return integerList({first_.shape.end() - count, first_.shape.end()});
  }

  ProgramBuilder& builder_;
  Random& random_;
  std::string lead_;
  TensorType first_;
  // The dimension that the node works along, and its list of shifts or sizes.
  int64_t dim_;
  Shape list_;
};

const NamedArg* argumentFor(const std::vector<NamedArg>& args, const Param& param, size_t position) {
  if (param.keyword.empty())
    return position < args.size() && args[position].keyword.empty() ? &args[position] : nullptr;
  const auto found = std::ranges::find(args, param.keyword, &NamedArg::keyword);
  return found == args.end() ? nullptr : &*found;
}

}  // namespace

bool canLead(const Operator& op, const TensorType& type) {
  const Role role = op.params.front().role;
  if (type.sparse != (role == Role::Sparse) || !admits(op.domain, type.dtype)) return false;
  switch (role) {
    case Role::Matrix: return type.rank() == 2;
    case Role::Batch: return type.rank() == 3;
    case Role::Stack: return type.rank() >= 2;
    case Role::Mask: return type.dtype == DType::Bool;
    default: return true;
  }
}

bool isSafeToTry(const ProgramBuilder& builder, const Node& node) {
  const std::vector<Param>& params = findOperator(node.op)->params;
  for (size_t i = 0; i < params.size(); ++i) {
    if (params[i].role != Role::SameType) continue;
    const NamedArg* given = argumentFor(node.args, params[i], i);
    const Ref* ref = given == nullptr ? nullptr : given->arg.as<Ref>();
    if (ref == nullptr || builder.typeOf(ref->name) != builder.typeOf(node.operands().front())) return false;
  }
  return true;
}

Node sampleNode(ProgramBuilder& builder, const Operator& op, const std::string& lead, const std::vector<NamedArg>& old,
                const std::function<bool(size_t)>& keep) {
  Node node{{}, std::string(op.name), {}};
  Sampler sampler(builder, lead);
  bool positionalsEnded = false;
  for (size_t i = 0; i < op.params.size(); ++i) {
    const Param& param = op.params[i];
    if (param.keyword.empty() && positionalsEnded) continue;
    const bool isKept = keep(i);
    const NamedArg* kept = isKept ? argumentFor(old, param, i) : nullptr;
    if (kept == nullptr && param.optional && (isKept || builder.random().chance(0.35))) {
      positionalsEnded = true;
      continue;
    }
    node.args.push_back({std::string(param.keyword), kept != nullptr ? kept->arg : sampler.sample(param.role)});
    sampler.note(param.role, node.args.back().arg);
  }
  return node;
}

}  // namespace tensift
