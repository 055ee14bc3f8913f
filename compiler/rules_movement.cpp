#include <algorithm>

#include "compiler/rules.h"

namespace tensift::compiler {
namespace {

Value withDimension(const Value& x) { return x.rank() == 0 ? x.unsqueeze(0) : x; }

Size positionFromFront(int64_t position, const Size& extent) { return position < 0 ? extent + position : position; }

Value window(const Value& x, int64_t dim, const Size& start, const Size& length, int64_t step = 1) {
  return x.reindex(dim, length, start.expr() + variable(dim) * integer(step));
}

Value dropDim(const Value& x, int64_t dim, Expr index) {
  Sizes shape = x.shape();
  shape.erase(shape.begin() + dim);
  std::vector<Expr> source = variables(shape.size());
  source.insert(source.begin() + dim, std::move(index));
  return x.remap(std::move(shape), std::move(source));
}

// `x` from `start` on along `dim`, and `background` elsewhere. Both sides of a select are computed, so the index is
// clamped even where its element is not wanted.
Value placed(const Value& x, int64_t dim, const Size& start, const Value& background) {
  if (x.size(dim) == 0) return background;
  const Expr index = variable(dim) - start.expr();
  const Expr clamped =
      operation(Op::Min, DType::I64, {operation(Op::Max, DType::I64, {index, integer(0)}), (x.size(dim) - 1).expr()});
  const Value isInside = x.generate(background.shape(), operation(Op::Equal, DType::Bool, {index, clamped}));
  return where(isInside, x.reindex(dim, background.size(dim), clamped), background);
}

Value permute(Call& call) {
  const Value x = call.tensor();
  return x.permute(call.dims(x.rank(), "dims"));
}

Value transpose(Call& call) {
  const Value x = call.tensor();
  const int64_t first = call.dim(x.rank(), "dim0");
  return x.transpose(first, call.dim(x.rank(), "dim1"));
}

Value reshape(Call& call) {
  const Value x = call.tensor();
  const Shape wanted = call.integers("shape");
  Sizes shape(wanted.begin(), wanted.end());
  if (const auto inferred = std::ranges::find(wanted, -1); inferred != wanted.end()) {
    shape[inferred - wanted.begin()] = product(x.shape()) / -elementCount(wanted);
  }
  return x.reshape(shape);
}

Value flatten(Call& call) {
  const Value x = withDimension(call.tensor());
  const auto first = x.shape().begin() + call.dim(x.rank(), "start_dim", 0);
  const auto last = x.shape().begin() + call.dim(x.rank(), "end_dim", -1) + 1;
  Sizes shape(x.shape().begin(), first);
  shape.push_back(product({first, last}));
  shape.insert(shape.end(), last, x.shape().end());
  return x.reshape(shape);
}

Value squeeze(Call& call) {
  Value x = call.tensor();
  Shape dims = call.dims(x.rank());
  std::ranges::sort(dims, std::greater<>());
  for (const int64_t dim : dims) {
    if (x.size(dim) == 1) x = dropDim(x, dim, integer(0));
  }
  return x;
}

Value unsqueeze(Call& call) {
  const Value x = call.tensor();
  return x.unsqueeze(call.dim(x.rank() + 1));
}

Value expand(Call& call) {
  const Value x = call.tensor();
  const Shape wanted = call.integers("size");
  Sizes shape;
  for (int64_t d = 0; d < std::ssize(wanted); ++d) {
    shape.push_back(wanted[d] == -1 ? x.size(d - std::ssize(wanted)) : wanted[d]);
  }
  return x.expand(shape);
}

Value narrow(Call& call) {
  const Value x = call.tensor();
  const int64_t dim = call.dim(x.rank());
  const Size start = positionFromFront(call.integer("start"), x.size(dim));
  return window(x, dim, start, call.integer("length"));
}

Value select(Call& call) {
  const Value x = call.tensor();
  const int64_t dim = call.dim(x.rank());
  return dropDim(x, dim, positionFromFront(call.integer("index"), x.size(dim)).expr());
}

Value slice(Call& call) {
  const Value x = call.tensor();
  const int64_t dim = call.dim(x.rank(), "dim", 0);
  const Size& extent = x.size(dim);
  const Size start = std::clamp(positionFromFront(call.integer("start", 0), extent), Size(0), extent);
  const Size end = std::clamp(positionFromFront(call.integer("end", INT64_MAX), extent), start, extent);
  const int64_t step = call.integer("step", 1);
  return window(x, dim, start, (end - start - 1) / step + 1, step);
}

Value unfold(Call& call) {
  const Value x = call.tensor();
  const int64_t dim = call.dim(x.rank(), "dimension");
  const int64_t length = call.integer("size");
  const int64_t step = call.integer("step");
  if (x.rank() == 0) return x.remap({length}, {});
  Sizes shape = x.shape();
  shape[dim] = (x.size(dim) - length) / step + 1;
  shape.emplace_back(length);
  std::vector<Expr> source = variables(x.rank());
  source[dim] = variable(dim) * integer(step) + variable(x.rank());
  return x.remap(std::move(shape), std::move(source));
}

Value diagonal(Call& call) {
  const Value x = call.tensor();
  const int64_t offset = call.integer("offset", 0);
  const int64_t rows = call.dim(x.rank(), "dim1", 0);
  const int64_t columns = call.dim(x.rank(), "dim2", 1);
  const int64_t firstRow = std::max<int64_t>(-offset, 0);
  const int64_t firstColumn = std::max<int64_t>(offset, 0);
  Sizes shape;
  std::vector<Expr> source(x.rank());
  for (int64_t d = 0; d < x.rank(); ++d) {
    if (d == rows || d == columns) continue;
    source[d] = variable(shape.size());
    shape.push_back(x.size(d));
  }
  source[rows] = variable(shape.size()) + integer(firstRow);
  source[columns] = variable(shape.size()) + integer(firstColumn);
  shape.push_back(std::max(Size(0), std::min(x.size(rows) - firstRow, x.size(columns) - firstColumn)));
  return x.remap(std::move(shape), std::move(source));
}

Value flip(Call& call) {
  Value x = call.tensor();
  for (const int64_t given : call.integers("dims")) {
    const int64_t dim = fromFront(given, x.rank());
    if (x.rank() > 0) x = x.reindex(dim, x.size(dim), (x.size(dim) - 1).expr() - variable(dim));
  }
  return x;
}

Value roll(Call& call) {
  const Value original = call.tensor();
  const Shape shifts = call.integers("shifts");
  const Shape dims = call.integers("dims");
  if (product(original.shape()) < 2) return original;
  Value x = dims.empty() ? original.reshape({product(original.shape())}) : original;
  for (size_t i = 0; i < shifts.size(); ++i) {
    const int64_t dim = dims.empty() ? 0 : fromFront(dims[i], x.rank());
    const int64_t shift = call.planted(Fault::RollDirection) ? std::abs(shifts[i]) : shifts[i];
    x = x.reindex(dim, x.size(dim), (variable(dim) - integer(shift)) % x.size(dim).expr());
  }
  return x.reshape(original.shape());
}

Value repeat(Call& call) {
  Value x = call.tensor();
  const Shape repeats = call.integers("repeats");
  while (x.rank() < std::ssize(repeats)) x = x.unsqueeze(0);
  for (int64_t d = 0; d < x.rank(); ++d) {
    if (repeats[d] == 1 || x.size(d) == 0) continue;
    x = x.reindex(d, x.size(d) * repeats[d], variable(d) % x.size(d).expr());
  }
  return x;
}

DType commonType(const std::vector<Value>& parts) {
  DType dtype = parts.front().dtype();
  for (const Value& part : parts) dtype = promote(dtype, part.dtype());
  return dtype;
}

Value join(const std::vector<Value>& parts, int64_t dim, DType dtype) {
  Sizes shape = parts.front().shape();
  shape[dim] = 0;
  for (const Value& part : parts) shape[dim] = shape[dim] + part.size(dim);
  Value result = parts.front().generate(shape, constant(dtype, 0));
  Size start = 0;
  for (const Value& part : parts) {
    result = placed(part.to(dtype), dim, start, result);
    start = start + part.size(dim);
  }
  return result;
}

Value cat(Call& call) {
  const std::vector<Value> given = call.tensors("tensors");
  std::vector<Value> parts = given;
  // An empty vector joins a tensor of any rank, and counts for the dtype alone.
  std::erase_if(parts, [](const Value& part) { return part.shape() == Sizes{0}; });
  if (parts.empty()) parts = given;
  return join(parts, call.dim(parts.front().rank(), "dim", 0), commonType(given));
}

Value stack(Call& call) {
  std::vector<Value> parts = call.tensors("tensors");
  const int64_t dim = call.dim(parts.front().rank() + 1, "dim", 0);
  for (Value& part : parts) part = part.unsqueeze(dim);
  return join(parts, dim, commonType(parts));
}

Value constantPad(Call& call) {
  Value x = call.tensor();
  const Shape pad = call.integers("pad");
  const auto given = call.optionalOperand("value");
  const Value fill = given ? given->value.to(x.dtype()) : x.number(0);
  for (size_t side = 0; side < pad.size(); side += 2) {
    const int64_t dim = x.rank() - 1 - (side / 2);
    Sizes shape = x.shape();
    shape[dim] = shape[dim] + pad[side] + pad[side + 1];
    x = placed(x, dim, pad[side], fill.expand(shape));
  }
  return x;
}

Decomposition triangle(bool lower) {
  return [=](Call& call) {
    const Value x = call.tensor();
    const Value above = x.positions(x.rank() - 1) - x.positions(x.rank() - 2);
    const auto diagonal = static_cast<double>(call.integer("diagonal", 0));
    return where(lower ? above > diagonal : above < diagonal, x.number(0), x);
  };
}

Decomposition filledWith(double value) {
  return [=](Call& call) {
    const Value x = call.tensor();
    return x.number(value).expand(x.shape());
  };
}

Value fullLike(Call& call) {
  const Value x = call.tensor();
  return call.operand("fill_value").value.to(x.dtype()).expand(x.shape());
}

Value indexVector(Call& call) {
  const Value index = call.tensor("index");
  return index.to(DType::I64).reshape({product(index.shape())});
}

Value indexSelect(Call& call) {
  const Value original = call.tensor();
  const Value x = withDimension(original);
  const int64_t dim = call.dim(x.rank());
  const Value index = indexVector(call);
  Sizes shape = x.shape();
  shape[dim] = index.size(0);
  const Value picked = x.gather(dim, index.remap(shape, {variable(dim)}));
  return original.rank() == 0 ? picked.reshape({}) : picked;
}

Value indexFill(Call& call) {
  const Value original = call.tensor();
  const Value x = withDimension(original);
  const int64_t dim = call.dim(x.rank());
  const Value given = indexVector(call);
  const Value index = where(given < 0, given + x.generate({}, x.size(dim).expr()), given);
  const Value matches = equal(x.generate({x.size(dim), 1}, variable(0)), index);
  const Value isListed = matches.to(DType::I64).reduce(Op::Add, {1}, false) > 0;
  const Value fill = call.operand("value").value.to(x.dtype());
  return where(isListed.remap(x.shape(), {variable(dim)}), fill, x).reshape(original.shape());
}

Value gather(Call& call) {
  const Value x = withDimension(call.tensor());
  const int64_t dim = call.dim(x.rank());
  const Value index = call.tensor("index");
  if (product(index.shape()) == 0) return x.number(0).expand(index.shape());
  return x.gather(dim, withDimension(index).to(DType::I64)).reshape(index.shape());
}

Value same(Call& call) { return call.tensor(); }

}  // namespace

Rules movementRules() {
  return {
      {"permute", permute},
      {"transpose", transpose},
      {"reshape", reshape},
      {"flatten", flatten},
      {"squeeze", squeeze},
      {"unsqueeze", unsqueeze},
      {"expand", expand},
      {"narrow", narrow},
      {"select", select},
      {"slice", slice},
      {"unfold", unfold},
      {"diagonal", diagonal},
      {"flip", flip},
      {"roll", roll},
      {"repeat", repeat},
      {"cat", cat},
      {"stack", stack},
      {"constant_pad_nd", constantPad},
      {"tril", triangle(true)},
      {"triu", triangle(false)},
      {"clone", same},
      {"contiguous", same},
      {"zeros_like", filledWith(0)},
      {"ones_like", filledWith(1)},
      {"full_like", fullLike},
      {"index_select", indexSelect},
      {"index_fill", indexFill},
      {"gather", gather},
  };
}

}  // namespace tensift::compiler
