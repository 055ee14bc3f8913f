#include "fuzz/generate/roles.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

#include "fuzz/generate/inputs.h"
#include "fuzz/generate/shape_patterns.h"
#include "graph/text/value_reader.h"

namespace tensift {
namespace {

// The pattern that the primary operand has to match.
std::string_view primaryPattern(const Operator& op) {
  const Param* primary = op.primaryOperand();
  return primary == nullptr || primary->role > Role::Tensors ? "*" : primary->text.substr(0, primary->text.find(','));
}

const Arg::List& choicesOf(const Param& param) {
  static thread_local std::map<std::string_view, Arg::List> parsed;
  const auto [entry, isNew] = parsed.try_emplace(param.text);
  if (isNew) entry->second = parseConstants(param.text);
  return entry->second;
}

// Samples the arguments of one node in order, so that each can depend on those before it.
class Sampler {
 public:
  Sampler(ProgramBuilder& builder, const Operator& op, const std::string& primary)
      : builder_(builder),
        random_(builder.random()),
        swarm_(builder.swarm()),
        op_(op),
        primary_(primary),
        first_(builder.typeOf(primary)) {
    patterns_.match(primaryPattern(op), first_.shape);
    patterns_.anchor(first_.shape, random_.below(rank()));
  }

  Arg sample(const Param& param) {
    if (&param == op_.primaryOperand() && param.role == Role::Tensor) return {Ref{primary_}};
    if (param.mayBeNone && random_.chance(0.25)) return {};
    if (param.mayBeNumber && random_.chance(0.35)) return number();
    switch (param.role) {
      case Role::Tensor: return tensor(param, param.text);
      case Role::Tensors: return tensors(param);
      case Role::Peer: return peer(param.content);
      case Role::JoinList: return listWithPrimary(true);
      case Role::StackList: return listWithPrimary(false);
      case Role::IndexList: return indexList();
      case Role::Filter:
      case Role::TransposedFilter: return filter(param);
      case Role::Dim: return {spelled(dim(), rank())};
      case Role::OtherDim:
        return {spelled((dim() + random_.between(1, rank() - 1)) % std::max<int64_t>(rank(), 1), rank())};
      case Role::NewDim: return {spelled(random_.between(0, rank()), rank() + 1)};
      case Role::Dims: return someDims(random_.between(1, rank()));
      case Role::Permutation: return someDims(rank());
      case Role::Size: return {extent(param.text.front())};
      case Role::Sizes: return integerList(shapeOf(param.text));
      case Role::Position: return {spelled(random_.below(extent('D')), extent('D'))};
      case Role::Sections: return sections();
      case Role::Factors: return factorsOf(extent('D'), random_.between(1, 3));
      case Role::Shifts: return integers(random_.between(1, std::min<int64_t>(rank(), 2)), -4, 4);
      case Role::ShiftDims: return integers(listLength_, -rank(), rank() - 1);
      case Role::NewShape: return factorsOf(extent('N'), random_.between(1, 4));
      case Role::WiderShape: return widerShape();
      case Role::Repeats: return integers(rank() + random_.below(2), 1, 2);
      case Role::Padding: return integers(2 * random_.between(1, std::min<int64_t>(rank(), 2)), -1, 2);
      case Role::Strides: return integers(listLength_, 0, 3);
      case Role::Number: return number();
      case Role::Choice: return random_.pick(choicesOf(param));
      case Role::Choices: return choices(param);
      case Role::ElementType:
        return {swarm_.isOrdinary ? random_.pick(swarm_.dtypes) : sampleOtherDType(random_, *swarm_.filter)};
    }
    return {};
  }

  // Remembers what later arguments depend on, whether it was sampled or kept.
  void note(const Param& param, const Arg& arg) {
    if (param.role == Role::Dim && arg.is<int64_t>() && rank() > 0) {
      patterns_.anchor(first_.shape, ((*arg.as<int64_t>() % rank()) + rank()) % rank());
    }
    if (const auto* list = arg.as<Arg::List>()) listLength_ = std::ssize(*list);
    const TensorType* type = arg.is<Ref>() ? builder_.findType(arg.as<Ref>()->name) : nullptr;
    if (param.role == Role::Tensor && type != nullptr) patterns_.match(param.text, type->shape);
  }

 private:
  int64_t rank() const { return first_.rank(); }
  int64_t dim() const { return patterns_.dim(); }
  int64_t extent(char letter) { return patterns_.extent(letter, random_, swarm_); }
  Shape shapeOf(std::string_view pattern) { return patterns_.sample(pattern, random_, swarm_); }
  // From the front or from the back.
  int64_t spelled(int64_t index, int64_t count) { return random_.chance(0.25) ? index - count : index; }
  DType dtypeBeside(double mixing) {
    return random_.chance(mixing * swarm_.mixedDTypes) ? sampleOtherDType(random_, *swarm_.filter) : first_.dtype;
  }
  Arg newInput(Input input) { return {Ref{builder_.addInput(std::move(input))}}; }

  Arg number() {
    if (swarm_.readItems > 0 && random_.chance(swarm_.readItems)) {
      const Arg source = tensorOf({first_.dtype, {}});
      return {ReadNumber{*source.as<Ref>()}};
    }
    const Arg value = sampleNumber(random_, swarm_, first_.dtype);
    return random_.chance(swarm_.numberInputs) ? newInput(numberInput("", value)) : value;
  }

  Arg integers(int64_t count, int64_t low, int64_t high) {
    Shape values(count);
    for (int64_t& value : values) value = random_.between(low, high);
    return integerList(values);
  }

  // Models mostly use one value for all dimensions.
  Arg choices(const Param& param) {
    Arg::List list(param.count, random_.pick(choicesOf(param)));
    if (random_.chance(0.5)) std::ranges::generate(list, [&] { return random_.pick(choicesOf(param)); });
    return {std::move(list)};
  }

  Arg someDims(int64_t count) {
    Shape dims(std::max(rank(), count));
    std::iota(dims.begin(), dims.end(), 0);
    random_.shuffle(dims);
    dims.resize(count);
    for (int64_t& dim : dims) dim = spelled(dim, rank());
    return integerList(dims);
  }

  // A value of the program if one fits, which gives diamonds and shared subexpressions.
  template <typename Fits>
  std::optional<Arg> existing(const Fits& fits) {
    std::vector<const Operand*> fitting;
    for (const Operand& operand : builder_.operands()) {
      if (!operand.type.sparse && fits(operand.type)) fitting.push_back(&operand);
    }
    if (fitting.empty() || !random_.chance(swarm_.reuse)) return std::nullopt;
    return Arg{Ref{random_.pick(fitting)->name}};
  }

  Arg tensorOf(const TensorType& wanted, Content content = Content::Like) {
    const bool isFree = content == Content::Like || content == Content::Mask;
    if (auto found = existing([&](const TensorType& type) { return isFree && type == wanted; })) return *found;
    return newInput(sampleInput(random_, swarm_, wanted, content));
  }

  Arg tensor(const Param& param, std::string_view pattern) {
    Shape shape = shapeOf(pattern);
    switch (param.content) {
      case Content::Mask: return tensorOf({DType::Bool, shape}, param.content);
      case Content::DistinctIndex:
        return newInput(sampleIndices(random_, shape, extent(param.bound), pattern.starts_with('@') ? dim() : -1));
      case Content::Index:
        // Computed indices are worth a try, since eager checks their range.
        if (auto found = existing([&](const TensorType& type) { return type == TensorType{DType::I64, shape}; }))
          return *found;
        return newInput(sampleIndices(random_, shape, extent(param.bound)));
      default: return tensorOf({dtypeBeside(0.25), shape}, param.content);
    }
  }

  Arg tensors(const Param& param) {
    Arg::List list;
    for (const std::string_view pattern : splitAt(param.text, ',')) {
      list.push_back(&param == op_.primaryOperand() && list.empty() ? Arg{Ref{primary_}} : tensor(param, pattern));
    }
    return {std::move(list)};
  }

  Arg peer(Content content) {
    const auto broadcasts = [&](const TensorType& type) {
      const auto agree = [](int64_t a, int64_t b) { return a == b || a == 1 || b == 1; };
      const bool isAffordable =
          type.shape == first_.shape || elementCount(type.shape) * extent('N') <= kSmallTensor * kSmallTensor;
      return content == Content::Like && isAffordable &&
             std::equal(type.shape.rbegin(), type.shape.rbegin() + std::min(rank(), type.rank()), first_.shape.rbegin(),
                        agree);
    };
    if (auto found = existing(broadcasts)) return *found;
    const bool isCondition = op_.primaryOperand()->content == Content::Mask;
    return newInput(sampleInput(random_, swarm_,
                                {isCondition ? sampleDType(random_, swarm_) : dtypeBeside(1), shapeOf("~")}, content));
  }

  Arg listWithPrimary(bool extentsMayDiffer) {
    Arg::List list{{Ref{primary_}}};
    // Inductor stops fusing a concatenation at eight operands.
    for (int64_t more = random_.chance(0.04) ? 9 : random_.oneOf({0, 1, 1, 1, 2, 2}); more > 0; --more) {
      Shape shape = first_.shape;
      if (extentsMayDiffer && rank() > 0 && random_.chance(0.5)) shape[dim()] = sampleExtent(random_, swarm_) % 130;
      list.push_back(tensorOf({dtypeBeside(0.5), shape}));
    }
    return {std::move(list)};
  }

  Arg indexList() {
    Arg::List list(random_.between(1, rank()));
    const int64_t last = std::ssize(list) - 1;
    const int64_t lastExtent = rank() == 0 ? 1 : first_.shape[last];
    if (random_.chance(0.15)) {
      list.back() = tensorOf({DType::Bool, {lastExtent}}, Content::Mask);
      return {std::move(list)};
    }
    // With the last index distinct, no two writes meet.
    const int64_t length = random_.chance(0.5) ? lastExtent : random_.between(1, lastExtent);
    const bool isDistinct = (op_.traits & kScatters) != 0 && random_.chance(0.8);
    for (int64_t d = 0; d < last; ++d) {
      if (random_.chance(0.5)) list[d] = newInput(sampleIndices(random_, {length}, first_.shape[d]));
    }
    list.back() = newInput(sampleIndices(random_, {length}, lastExtent, isDistinct ? std::optional(-1) : std::nullopt));
    return {std::move(list)};
  }

  Arg filter(const Param& param) {
    const int64_t groups = extent('g');
    const int64_t perGroup = random_.oneOf({1, 2, 3, 4, 8});
    patterns_.bind('o', groups * perGroup);
    Shape shape =
        param.role == Role::Filter ? Shape{groups * perGroup, extent('c') / groups} : Shape{extent('c'), perGroup};
    std::ranges::copy(shapeOf(param.text), std::back_inserter(shape));
    return tensorOf({first_.dtype, shape});
  }

  Arg sections() {
    Shape lengths(random_.between(1, 3));
    for (int64_t rest = extent('D'); rest > 0; --rest) ++random_.pick(lengths);
    return integerList(lengths);
  }

  // Deals the prime factors out to new dimensions.
  Arg factorsOf(int64_t product, int64_t count) {
    Shape shape(count, 1);
    if (product == 0) random_.pick(shape) = 0;
    for (int64_t factor = 2; product > 1; ++factor) {
      for (; product % factor == 0; product /= factor) random_.pick(shape) *= factor;
    }
    if (random_.chance(0.4)) random_.pick(shape) = -1;
    return integerList(shape);
  }

  Arg widerShape() {
    Shape shape = first_.shape;
    for (int64_t& size : shape)
      size = size == 1 ? sampleExtent(random_, swarm_) % 34 : random_.oneOf({size, int64_t{-1}});
    if (shape.empty() || random_.chance(0.5)) shape.insert(shape.begin(), random_.between(1, 3));
    return integerList(shape);
  }

  ProgramBuilder& builder_;
  Random& random_;
  const SwarmConfig& swarm_;
  const Operator& op_;
  std::string primary_;
  TensorType first_;
  ShapePatterns patterns_;
  // That of the latest list among the arguments.
  int64_t listLength_ = 1;
};

const NamedArg* argumentFor(const std::vector<NamedArg>& args, const Param& param, size_t position) {
  if (param.keyword.empty()) {
    return position < args.size() && args[position].keyword.empty() ? &args[position] : nullptr;
  }
  const auto found = std::ranges::find(args, param.keyword, &NamedArg::keyword);
  return found == args.end() ? nullptr : &*found;
}

// These families have operators whose cost or result grows with the square of a size.
bool scalesBadly(const Operator& op) {
  return op.family == "copy" || op.family == "creation" || op.family == "linalg" || op.family == "loss";
}

}  // namespace

bool acceptsPrimary(const Operator& op, const TensorType& type) {
  const Content content = op.primaryOperand() == nullptr ? Content::Like : op.primaryOperand()->content;
  if ((type.sparse && content != Content::Sparse) || !admits(op.domain, type.dtype)) return false;
  if (content == Content::Mask && type.dtype != DType::Bool) return false;
  if (elementCount(type.shape) > kSmallTensor && scalesBadly(op)) return false;
  return ShapePatterns().match(primaryPattern(op), type.shape);
}

std::optional<Input> samplePrimary(Random& random, const SwarmConfig& swarm, const Operator& op) {
  const Param primary = op.primaryOperand() == nullptr ? params::kSelf : *op.primaryOperand();
  // Whether a dense tensor will do in the place of a sparse one is for eager to say.
  if (primary.content == Content::Sparse && random.chance(0.5)) return std::nullopt;
  // The swarm's own extents may all be too large for that rank.
  constexpr int kTriesWithOwnExtents = 20;
  static const SwarmConfig kAnyExtents;
  Shape shape = ShapePatterns().sample(primaryPattern(op), random, swarm);
  for (int tries = 1; elementCount(shape) > (scalesBadly(op) ? kSmallTensor : swarm.maxElements()) / 2; ++tries)
    shape = ShapePatterns().sample(primaryPattern(op), random, tries < kTriesWithOwnExtents ? swarm : kAnyExtents);
  if (primary.content == Content::Index) return sampleIndices(random, shape, primary.bound - '0');
  const DType dtype = primary.content == Content::Mask ? DType::Bool : sampleDType(random, swarm, op.domain);
  const bool ignoresContent = primary.content == Content::Sparse ||
                              (primary.content <= Content::Probability && random.chance(swarm.edgeValues));
  return sampleInput(random, swarm, {dtype, shape}, ignoresContent ? Content::Like : primary.content);
}

bool fitsShapePatterns(const Node& node, const EagerSession& session) {
  const Operator* op = findOperator(node.op);
  ShapePatterns patterns;
  for (size_t i = 0; op != nullptr && i < op->params.size(); ++i) {
    const Param& param = op->params[i];
    const NamedArg* given = param.role == Role::Tensor ? argumentFor(node.args, param, i) : nullptr;
    const Ref* ref = given == nullptr ? nullptr : given->arg.as<Ref>();
    if (ref != nullptr && session.hasTensor(ref->name) && !patterns.match(param.text, session.typeOf(ref->name).shape))
      return false;
  }
  return true;
}

Node sampleNode(ProgramBuilder& builder, const Operator& op, const std::string& primary,
                const std::vector<NamedArg>& old, const std::function<bool(size_t)>& keep) {
  Node node{{}, std::string(op.name), {}};
  node.args.reserve(op.params.size());
  Sampler sampler(builder, op, primary);
  bool positionalsEnded = false;
  for (size_t i = 0; i < op.params.size(); ++i) {
    const Param& param = op.params[i];
    if (param.keyword.empty() && positionalsEnded) continue;
    const bool isKept = keep(i);
    const NamedArg* kept = isKept ? argumentFor(old, param, i) : nullptr;
    // Callers give most positional arguments, and few keywords.
    const double omitRate = param.keyword.empty() ? 0.25 : builder.swarm().isOrdinary ? 0.95 : 0.65;
    if (kept == nullptr && param.optional && (isKept || builder.random().chance(omitRate))) {
      positionalsEnded = true;
      continue;
    }
    node.args.push_back({std::string(param.keyword), kept != nullptr ? kept->arg : sampler.sample(param)});
    sampler.note(param, node.args.back().arg);
  }
  return node;
}

}  // namespace tensift
