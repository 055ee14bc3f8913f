#include <algorithm>

#include "compiler/rules/pointwise.h"

// Operators that read or write at places which a tensor names.
namespace tensift::compiler {
namespace {

Value fromFront(V index, const Size& extent) {
  const Value wide = index.to(DType::I64);
  return where(wide < 0, wide + wide.number(extent), wide);
}

// A vector of indices, running along `dim` of a tensor of that shape.
Value along(V index, int64_t dim, Sizes shape) {
  shape[dim] = index.count();
  return index.flattened().remap(std::move(shape), {variable(dim)});
}

Value scatterAlong(V x, int64_t dim, V index, V values, std::optional<Op> combine) {
  Exprs places = variables(x.rank());
  places[dim] = indexFrom(2);
  return x.scatter(values, std::move(places), {&index, 1}, combine);
}

// What `x[indices]` names: the shape, an index for each dimension of `x`, and the tensors that those load from.
struct Places {
  Places(V x, Call& call, size_t firstOperand) {
    auto given = call.optionalTensors("indices");
    given.resize(x.rank());
    Dims indexed;
    for (int64_t d = 0; d < x.rank(); ++d) {
      if (!given[d]) continue;
      declineIf(info(given[d]->dtype()).bits == 8, "a mask");
      indexed.push_back(d);
      tensors.push_back(fromFront(*given[d], x.size(d)));
    }
    declineIf(indexed.empty(), "no index");
    const Sizes common = broadcastShape(tensors);
    // The indexed dimensions go first, unless they are all neighbours.
    const int64_t start = indexed.back() - indexed.front() + 1 == std::ssize(indexed) ? indexed.front() : 0;
    for (int64_t d = 0; d < x.rank(); ++d) {
      const int64_t position = std::ssize(shape) + (std::ssize(shape) < start ? 0 : std::ssize(common));
      indices.push_back(given[d] ? indexFrom(firstOperand++) : variable(position));
      if (!given[d]) shape.push_back(x.size(d));
    }
    shape.insert(shape.begin() + start, common.begin(), common.end());
    for (Value& tensor : tensors) tensor = tensor.expand(common).remap(shape, variables(common.size(), start));
  }

  Sizes shape;
  Exprs indices;
  std::vector<Value> tensors;
};

Value index(V x, Call& call) {
  const Places places(x, call, 1);
  return x.gather(places.indices, places.tensors);
}

Value indexPut(V x, Call& call) {
  const Places places(x, call, 2);
  const Value values = call.tensor("values").expand(places.shape);
  return x.scatter(values, places.indices, places.tensors,
                   call.flag("accumulate") ? std::optional(Op::Add) : std::nullopt);
}

Value indexSelect(V original, Call& call) {
  const Value x = original.withRank(1);
  const int64_t dim = call.dim(x.rank());
  const Value picked = x.gather(dim, along(call.tensor("index"), dim, x.shape()));
  return original.rank() == 0 ? picked.reshape({}) : picked;
}

Value writeSlices(V original, Call& call) {
  const Value x = original.withRank(1);
  const int64_t dim = call.dim(x.rank());
  const Value index = along(fromFront(call.tensor("index"), x.size(dim)), dim, x.shape());
  Value values = call.is("index_fill") ? call.operand("value").value.to(x.dtype()).expand(index.shape())
                                       : call.tensor("source").reshape(index.shape());
  if (const auto alpha = call.optionalOperand("alpha")) values = values * alpha->value.to(x.dtype());
  return scatterAlong(x, dim, index, values, call.is("index_add") ? std::optional(Op::Add) : std::nullopt)
      .reshape(original.shape());
}

Value gather(V original, Call& call) {
  const Value x = original.withRank(1);
  const int64_t dim = call.dim(x.rank());
  const Value index = call.tensor("index");
  if (index.count() == 0) return x.number(0).expand(index.shape());
  return x.gather(dim, index.withRank(1)).reshape(index.shape());
}

Value takeAlongDim(V x, Call& call) {
  const Value index = call.tensor("indices");
  const int64_t dim = call.dim(x.rank());
  declineIf(x.rank() == 0, "no dimensions");
  Sizes shape = broadcastShape(std::array{x.reindex(dim, 1, 0), index});
  const Value places = binary<Op::Mod>(index, index.number(x.size(dim))).expand(shape);
  shape[dim] = x.size(dim);
  return x.expand(shape).gather(dim, places);
}

Value take(V x, Call& call) {
  const Value index = fromFront(call.tensor("index"), x.count());
  return x.flattened().gather({indexFrom(1)}, {&index, 1});
}

Value put(V x, Call& call) {
  const Value index = fromFront(call.tensor("index"), x.count()).flattened();
  const Value values = call.tensor("source").flattened();
  return scatterAlong(x.flattened(), 0, index, values, call.flag("accumulate") ? std::optional(Op::Add) : std::nullopt)
      .reshape(x.shape());
}

std::optional<Op> combinationOf(Call& call) {
  if (call.is("scatter_add")) return Op::Add;
  if (call.is("scatter")) return std::nullopt;
  const std::string name = call.text("reduce", "");
  declineIf(name == "mean" || !call.flag("include_self", true), "a count of the writes");
  if (name == "sum" || name == "prod") return name == "sum" ? Op::Add : Op::Mul;
  return name == "amax" ? Op::Max : Op::Min;
}

Value scatter(V original, Call& call) {
  const Value x = original.withRank(1);
  const int64_t dim = call.dim(x.rank());
  const Value index = call.tensor("index").withRank(1);
  const Operand source = call.operand("src");
  const std::optional<Op> combine = combinationOf(call);
  if (index.count() == 0) return original;
  const Value values = source.isNumber ? source.value.to(x.dtype()).expand(index.shape())
                                       : source.value.withRank(1).remap(index.shape(), variables(index.rank()));
  declineIf(values.dtype() != x.dtype(), "two dtypes");
  return scatterAlong(widened(x), dim, index, widened(values), combine).to(x.dtype()).reshape(original.shape());
}

auto scatterTo(Value (*viewOf)(V, Call&)) {
  return inOwnType([=](V x, Call& call) {
    const Value values = call.tensor("src");
    return replaced(x, viewOf(x, call), values);
  });
}

Value oneHot(V x, Call& call) {
  const int64_t classes = call.integer("num_classes", -1);
  declineIf(classes < 0, "no number of classes");
  return equal(x.unsqueeze(x.rank()), x.generate({classes}, variable(0))).to(DType::I64);
}

Value embedding(Call& call) {
  const Value weight = call.tensor("weight");
  const Value rows = call.tensor("indices");
  call.skip("padding_idx");
  Sizes shape = rows.shape();
  shape.push_back(weight.size(1));
  const Value index = rows.remap(std::move(shape), variables(rows.rank()));
  return weight.gather({indexFrom(1), variable(rows.rank())}, {&index, 1});
}

}  // namespace

Value replaced(V whole, V view, V values) {
  const Exprs places = view.graph()[view.id()].indices;
  return whole.scatter(values.expand(view.shape()), places);
}

Rules indexingRules() {
  return {
      {"index _unsafe_index", inOwnType(index)},
      {"index_put", inOwnType(indexPut)},
      {"index_select", inOwnType(indexSelect)},
      {"index_fill index_copy index_add", inOwnType(writeSlices)},
      {"gather", inOwnType(gather)},
      {"take_along_dim", inOwnType(takeAlongDim)},
      {"take", inOwnType(take)},
      {"put", inOwnType(put)},
      {"scatter scatter_add scatter_reduce", inOwnType(scatter)},
      {"select_scatter", scatterTo(selected)},
      {"slice_scatter", scatterTo(sliced)},
      {"diagonal_scatter", scatterTo(diagonalOf)},
      {"one_hot", inOwnType(oneHot)},
      {"embedding", embedding},
  };
}

}  // namespace tensift::compiler
