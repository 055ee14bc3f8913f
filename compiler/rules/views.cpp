#include <algorithm>

#include "compiler/rules/pointwise.h"

// Operators that are remaps of their operand and nothing else, so that a write to the result can be traced back.
namespace tensift::compiler {
namespace {

Size positionFromFront(int64_t position, const Size& extent) { return position < 0 ? extent + position : position; }

// With what is left of `count` in place of a -1.
Sizes inferred(const Dims& wanted, const Size& count) {
  Sizes shape(wanted.begin(), wanted.end());
  const auto open = std::ranges::find(wanted, -1);
  if (open != wanted.end()) shape[open - wanted.begin()] = count / (Size(0) - product(shape));
  return shape;
}

Value withDimsReplaced(V x, int64_t first, int64_t last, const Sizes& sizes) {
  Sizes shape = x.shape();
  shape.insert(shape.erase(shape.begin() + first, shape.begin() + last), sizes.begin(), sizes.end());
  return x.reshape(shape);
}

Value flatten(V original, Call& call) {
  const Value x = original.withRank(1);
  const int64_t first = call.dim(x.rank(), "start_dim", 0);
  const int64_t last = call.dim(x.rank(), "end_dim", -1) + 1;
  const Sizes shape = x.shape();
  return withDimsReplaced(x, first, last, {product(Sizes(shape.begin() + first, shape.begin() + last))});
}

Value unflatten(V x, Call& call) {
  const int64_t dim = call.dim(x.rank());
  return withDimsReplaced(x, dim, dim + 1, inferred(call.integers("sizes"), x.size(dim)));
}

Value transpose(V x, Call& call) {
  const int64_t first = call.dim(x.rank(), "dim0");
  return x.transpose(first, call.dim(x.rank(), "dim1"));
}

Value moveDim(V x, Call& call) {
  const int64_t source = call.dim(x.rank(), "source");
  const int64_t destination = call.dim(x.rank(), "destination");
  if (x.rank() == 0) return x;
  Dims order = allDims(x.rank());
  order.erase(order.begin() + source);
  order.insert(order.begin() + destination, source);
  return x.permute(order);
}

Value squeeze(Value x, Call& call) {
  Dims dims = call.dims(x.rank());
  std::ranges::sort(dims, std::greater<>());
  for (const int64_t dim : dims) {
    if (x.size(dim) == 1) x = x.select(dim, 0);
  }
  return x;
}

Value expand(V x, Call& call) {
  const Dims wanted = call.integers("size");
  Sizes shape;
  for (int64_t back = -std::ssize(wanted); const int64_t size : wanted) {
    declineIf(size < 0 && back < -x.rank(), "a negative size");
    shape.push_back(size == -1 ? x.size(back) : size);
    ++back;
  }
  return x.expand(shape);
}

Results broadcastTogether(Call& call) {
  Results parts = call.tensors();
  const Sizes shape = broadcastShape({parts.data(), parts.size()});
  for (Value& part : parts) part = part.expand(shape);
  return parts;
}

Results meshgrid(Call& call) {
  Results axes = call.tensors();
  Dims places = allDims(std::ssize(axes));
  if (call.text("indexing", "ij") == "xy" && axes.size() > 1) std::swap(places[0], places[1]);
  Sizes shape(axes.size());
  for (size_t k = 0; k < axes.size(); ++k) shape[places[k]] = axes[k].count();
  for (size_t k = 0; k < axes.size(); ++k) axes[k] = axes[k].withRank(1).remap(shape, {variable(places[k])});
  return axes;
}

Value narrow(V x, Call& call) {
  const int64_t dim = call.dim(x.rank());
  const Size start = positionFromFront(call.integer("start"), x.size(dim));
  return x.narrow(dim, start, call.integer("length"));
}

Value unfold(V x, Call& call) {
  const int64_t dim = call.dim(x.rank(), "dimension");
  const int64_t length = call.integer("size");
  const int64_t step = call.integer("step");
  if (x.rank() == 0) return x.remap({length}, {});
  Sizes shape = x.shape();
  shape[dim] = (x.size(dim) - length) / step + 1;
  shape.emplace_back(length);
  Exprs source = variables(x.rank());
  source[dim] = variable(dim) * step + variable(x.rank());
  return x.remap(std::move(shape), std::move(source));
}

// Pieces of `length`, but for a shorter last one.
Sizes evenLengths(const Size& extent, const Size& length) {
  Sizes lengths;
  for (Size rest = extent; lengths.empty() || 0 < rest; rest = rest - length) lengths.push_back(std::min(rest, length));
  return lengths;
}

Results split(Call& call) {
  const Value x = call.tensor();
  const bool isListed = call.nextIs<Arg::List>("split_sizes");
  declineIf(isListed && call.is("tensor_split"), "a list of positions");
  Sizes lengths = call.sizes("split_size");
  declineIf(lengths.empty(), "no sizes");
  const int64_t dim = call.dim(x.rank(), "dim", 0);
  const Size extent = x.size(dim);
  const int64_t count = lengths.front().hint();
  if (call.is("tensor_split") || (call.is("chunk") && extent == 0)) {
    lengths.clear();
    for (int64_t k = 0; k < count; ++k) lengths.push_back((extent + (count - 1 - k)) / count);
  } else if (!isListed && !call.is("split_with_sizes")) {
    lengths = evenLengths(extent, call.is("chunk") ? (extent + (count - 1)) / count : count);
  }
  Results parts;
  Size start = 0;
  for (const Size& length : lengths) parts.push_back(x.narrow(dim, std::exchange(start, start + length), length));
  return parts;
}

Results unbind(Call& call) {
  const Value x = call.tensor();
  const int64_t dim = call.dim(x.rank(), "dim", 0);
  Results parts;
  for (int64_t k = 0, count = x.size(dim).specialize(); k < count; ++k) parts.push_back(x.select(dim, k));
  return parts;
}

Value same(V x, Call& call) {
  call.skip("memory_format");
  return x;
}

}  // namespace

Value selected(V x, Call& call) {
  const int64_t dim = call.dim(x.rank());
  return x.select(dim, positionFromFront(call.integer("index"), x.size(dim)).expr());
}

Value sliced(V x, Call& call) {
  const int64_t dim = call.dim(x.rank(), "dim", 0);
  const Size extent = x.size(dim);
  const Size start = std::clamp(positionFromFront(call.integer("start", 0), extent), Size(0), extent);
  Size end = extent;
  if (const Arg* given = call.peek("end");
      given != nullptr && given->is<int64_t>() && *given->as<int64_t>() < INT32_MAX) {
    end = std::clamp(positionFromFront(call.integer("end"), extent), start, extent);
  } else {
    call.skip("end");
  }
  const int64_t step = call.integer("step", 1);
  return x.narrow(dim, start, (end - start - 1) / step + 1, step);
}

Value diagonalOf(V x, int64_t offset, int64_t rows, int64_t columns) {
  const int64_t firstRow = std::max<int64_t>(-offset, 0);
  const int64_t firstColumn = std::max<int64_t>(offset, 0);
  Sizes shape;
  Exprs source(x.rank());
  for (int64_t d = 0; d < x.rank(); ++d) {
    if (d == rows || d == columns) continue;
    source[d] = variable(shape.size());
    shape.push_back(x.size(d));
  }
  source[rows] = variable(shape.size()) + firstRow;
  source[columns] = variable(shape.size()) + firstColumn;
  shape.push_back(std::max(Size(0), std::min(x.size(rows) - firstRow, x.size(columns) - firstColumn)));
  return x.remap(std::move(shape), std::move(source));
}

Value diagonalOf(V x, Call& call) {
  const int64_t offset = call.integer("offset", 0);
  const int64_t rows = call.dim(x.rank(), "dim1", 0);
  return diagonalOf(x, offset, rows, call.dim(x.rank(), "dim2", 1));
}

Rules viewRules() {
  return {
      {"clone contiguous alias detach", inOwnType(same)},
      {"reshape view _unsafe_view",
       inOwnType([](V x, Call& call) { return x.reshape(inferred(call.integers("shape"), x.count())); })},
      {"ravel", inOwnType([](V x) { return x.flattened(); })},
      {"flatten", inOwnType(flatten)},
      {"unflatten", inOwnType(unflatten)},
      {"permute permute_copy", inOwnType([](V x, Call& call) { return x.permute(call.dims(x.rank(), "dims")); })},
      {"transpose", inOwnType(transpose)},
      {"t adjoint", inOwnType([](V x) { return x.rank() < 2 ? x : x.transpose(x.rank() - 2, x.rank() - 1); })},
      {"movedim", inOwnType(moveDim)},
      {"squeeze squeeze_copy", inOwnType(squeeze)},
      {"unsqueeze unsqueeze_copy", inOwnType([](V x, Call& call) { return x.unsqueeze(call.dim(x.rank() + 1)); })},
      {"atleast_2d", inOwnType([](V x) { return x.withRank(2); })},
      {"expand expand_copy", inOwnType(expand)},
      {"expand_as", inOwnType([](V x, Call& call) { return x.expand(call.tensor("other").shape()); })},
      {"broadcast_tensors", broadcastTogether},
      {"meshgrid", meshgrid},
      {"narrow narrow_copy", inOwnType(narrow)},
      {"select", inOwnType(selected)},
      {"slice", inOwnType(sliced)},
      {"unfold unfold_copy", inOwnType(unfold)},
      {"diagonal diagonal_copy", inOwnType([](V x, Call& call) { return diagonalOf(x, call); })},
      {"split split_with_sizes tensor_split chunk", split},
      {"unbind", unbind},
  };
}

}  // namespace tensift::compiler
