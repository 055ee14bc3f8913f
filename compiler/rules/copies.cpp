#include <algorithm>

#include "compiler/rules/pointwise.h"

// Operators that move elements to places that follow from shapes alone.
namespace tensift::compiler {
namespace {

Value flipped(V x, int64_t dim) {
  return x.rank() == 0 ? x : x.reindex(dim, x.size(dim), (x.size(dim) - 1).expr() - variable(dim));
}

Value flip(Value x, Call& call) {
  for (const int64_t dim : call.integers("dims")) x = flipped(x, fromFront(dim, x.rank()));
  return x;
}

Value rolled(V x, int64_t dim, const Size& shift) {
  return x.reindex(dim, x.size(dim), (variable(dim) - shift.expr()) % x.size(dim).expr());
}

Value roll(V original, Call& call) {
  const Dims shifts = call.integers("shifts");
  const Dims dims = call.integers("dims");
  if (original.count() < 2) return original;
  Value x = dims.empty() ? original.flattened() : original;
  for (size_t i = 0; i < shifts.size(); ++i) {
    const int64_t shift = call.planted(Fault::RollDirection) ? std::abs(shifts[i]) : shifts[i];
    x = rolled(x, dims.empty() ? 0 : fromFront(dims[i], x.rank()), shift);
  }
  return x.reshape(original.shape());
}

Value centreFrequencies(Value x, Call& call) {
  for (const int64_t dim : call.dims(x.rank()))
    x = rolled(x, dim, (x.size(dim) + (call.is("fft_fftshift") ? 0 : 1)) / 2);
  return x;
}

Value rot90(Value x, Call& call) {
  for (int64_t turns = call.integer("k", 1) & 3; turns > 0; --turns) x = flipped(x, 1).transpose(0, 1);
  return x;
}

Value repeat(V original, Call& call) {
  Dims repeats = call.integers("repeats");
  Value x = original.withRank(std::ssize(repeats));
  repeats.insert(repeats.begin(), x.rank() - repeats.size(), 1);
  for (int64_t d = 0; d < x.rank(); ++d) {
    if (repeats[d] == 1 || (x.size(d) == 0 && !call.planted(Fault::EmptyRepeat))) continue;
    require(x.size(d).hint() > 0, "an index wraps around a positive extent");
    x = x.reindex(d, x.size(d) * repeats[d], variable(d) % x.size(d).expr());
  }
  return x;
}

Value repeatInterleave(V original, Call& call) {
  const int64_t repeats = call.integer("repeats");
  const Value x = call.peek("dim") == nullptr ? original.flattened() : original;
  const int64_t dim = call.dim(x.rank(), "dim", 0);
  return x.reindex(dim, x.size(dim) * repeats, variable(dim) / repeats);
}

DType commonType(const Results& parts) {
  DType dtype = parts.front().dtype();
  for (const Value& part : parts) dtype = promote(dtype, part.dtype());
  return dtype;
}

Value join(const Results& given, int64_t givenDim) {
  Results parts = given;
  // An empty vector joins a tensor of any rank, and counts for the dtype alone.
  parts.erase(std::ranges::remove(parts, Sizes{0}, &Value::shape).begin(), parts.end());
  const DType dtype = commonType(given);
  if (parts.empty()) return given.front().to(dtype);
  const int64_t dim = fromFront(givenDim, parts.front().rank());
  Sizes shape = parts.front().shape();
  shape[dim] = 0;
  for (const Value& part : parts) shape[dim] = shape[dim] + part.size(dim);
  Value result = parts.front().generate(shape, constant(dtype, 0));
  Size start = 0;
  for (const Value& part : parts)
    result = placed(part.to(dtype), dim, std::exchange(start, start + part.size(dim)), result);
  return result;
}

Value cat(Call& call) {
  const Results parts = call.tensors();
  return join(parts, call.integer("dim", 0));
}

Value stack(Call& call) {
  Results parts = call.tensors();
  const int64_t dim = call.dim(parts.front().rank() + 1, "dim", 0);
  for (Value& part : parts) part = part.unsqueeze(dim);
  return join(parts, dim);
}

auto joinAfter(Value (*prepare)(V), int64_t dim) {
  return [=](Call& call) {
    Results parts = call.tensors();
    std::ranges::transform(parts, parts.begin(), prepare);
    return join(parts, std::min(dim, parts.front().rank() - 1));
  };
}

Value blockDiagonal(Call& call) {
  Results blocks = call.tensors();
  Sizes shape{0, 0};
  std::vector<Operand> operands;
  for (Value& block : blocks) {
    operands.push_back({block});
    block = block.withRank(2);
    shape = {shape[0] + block.size(0), shape[1] + block.size(1)};
  }
  const DType dtype = resultType(operands);
  Value result = call.generate(shape, constant(dtype, 0));
  Sizes corner{0, 0};
  for (const Value& block : blocks) {
    result = result.scatter(block.to(dtype), {variable(0) + corner[0].expr(), variable(1) + corner[1].expr()});
    corner = {corner[0] + block.size(0), corner[1] + block.size(1)};
  }
  return result;
}

Value triangle(V x, Call& call) {
  const Expr above = variable(x.rank() - 1) - variable(x.rank() - 2);
  const Expr diagonal = call.integer("diagonal", 0);
  const Expr isDropped = call.is("tril") ? operation(Op::Less, diagonal, above) : operation(Op::Less, above, diagonal);
  return where(x.generate(x.shape(), isDropped), 0, x);
}

Value onDiagonal(V given, Call& call) {
  const int64_t offset = call.integer(call.is("diag") ? "diagonal" : "offset", 0);
  if (call.is("diag") && given.rank() == 2) return diagonalOf(given, offset, 0, 1);
  const Value x = call.is("diagflat") ? given.flattened() : given;
  declineIf(x.rank() == 0, "no dimensions");
  Sizes shape = x.shape();
  shape.back() = shape.back() + std::abs(offset);
  shape.push_back(x.size(-1) + std::abs(offset));
  const Value zeros = x.generate(shape, constant(x.dtype(), 0));
  return replaced(zeros, diagonalOf(zeros, offset, x.rank() - 1, x.rank()), x);
}

Value shufflePixels(V x, Call& call) {
  const bool grows = call.is("pixel_shuffle");
  const int64_t r = call.integer(grows ? "upscale_factor" : "downscale_factor");
  declineIf(x.count() == 0, "an empty operand");
  const int64_t c = x.rank() - 3;
  const Expr channel = variable(c);
  const Expr row = variable(c + 1);
  const Expr column = variable(c + 2);
  Sizes shape = x.shape();
  shape[c] = grows ? shape[c] / (r * r) : shape[c] * (r * r);
  for (const int64_t d : {c + 1, c + 2}) shape[d] = grows ? shape[d] * r : shape[d] / r;
  Exprs source = variables(c);
  if (grows) {
    source.insert(source.end(), {(channel * r + row % r) * r + column % r, row / r, column / r});
  } else {
    source.insert(source.end(), {channel / (r * r), row * r + channel / r % r, column * r + channel % r});
  }
  return x.remap(std::move(shape), std::move(source));
}

Value shuffleChannels(V x, Call& call) {
  const int64_t groups = call.integer("groups");
  return x.reindex(1, x.size(1), variable(1) % groups * (x.size(1) / groups).expr() + variable(1) / groups);
}

Value pad(Value x, Call& call) {
  const Dims widths = call.integers(call.is("pad") || call.is("constant_pad_nd") ? "pad" : "padding");
  const std::string mode = call.is("pad") ? call.text("mode", "constant") : std::string(call.name());
  const auto given = call.optionalOperand("value");
  const Value fill = given ? given->value.to(x.dtype()) : x.number(0);
  for (size_t side = 0; side < widths.size(); side += 2) {
    const int64_t dim = x.rank() - 1 - (side / 2);
    const int64_t before = widths[side];
    const int64_t after = widths[side + 1];
    if (mode.starts_with("constant")) {
      x = padded(x, dim, before, after, fill);
      continue;
    }
    declineIf(x.count() == 0 || before < 0 || after < 0, "cropping");
    const Expr extent = x.size(dim).expr();
    const Expr shifted = variable(dim) - before;
    const Expr mirrored = operation(Op::Max, shifted, 0 - shifted);
    Expr index = mode == "circular" ? shifted % extent : clamped(shifted, extent);
    if (mode.starts_with("reflect")) index = operation(Op::Min, mirrored, (extent - 1) * 2 - mirrored);
    x = x.reindex(dim, x.size(dim) + before + after, index);
  }
  return x;
}

}  // namespace

// Both sides of a select are computed, so the index is clamped even where its element is not wanted.
Value placed(V x, int64_t dim, const Size& start, V background) {
  if (x.size(dim) == 0) return background;
  const Expr index = variable(dim) - start.expr();
  const Expr inside = clamped(index, x.size(dim).expr());
  return where(x.generate(background.shape(), operation(Op::Equal, index, inside)),
               x.reindex(dim, background.size(dim), inside), background);
}

Value padded(V x, int64_t dim, const Size& before, const Size& after, V fill) {
  if (before == 0 && after == 0) return x;
  Sizes shape = x.shape();
  shape[dim] = shape[dim] + before + after;
  return placed(x, dim, before, fill.expand(shape));
}

Rules copyRules() {
  return {
      {"flip", inOwnType(flip)},
      {"roll", inOwnType(roll)},
      {"fft_fftshift fft_ifftshift", inOwnType(centreFrequencies)},
      {"rot90", inOwnType(rot90)},
      {"repeat tile", inOwnType(repeat)},
      {"repeat_interleave", inOwnType(repeatInterleave)},
      {"cat", cat},
      {"stack", stack},
      {"hstack", joinAfter([](V x) { return x.withRank(1); }, 1)},
      {"vstack", joinAfter([](V x) { return x.withRank(2); }, 0)},
      {"dstack", joinAfter([](V x) { return x.rank() < 3 ? x.withRank(2).unsqueeze(2) : x; }, 2)},
      {"column_stack", joinAfter([](V x) { return x.rank() < 2 ? x.withRank(1).unsqueeze(1) : x; }, 1)},
      {"block_diag", blockDiagonal},
      {"tril triu", inOwnType(triangle)},
      {"diag diag_embed diagflat", inOwnType(onDiagonal)},
      {"pixel_shuffle pixel_unshuffle", inOwnType(shufflePixels)},
      {"channel_shuffle", inOwnType(shuffleChannels)},
      {"pad constant_pad_nd reflection_pad1d reflection_pad2d reflection_pad3d replication_pad1d replication_pad2d "
       "replication_pad3d",
       inOwnType(pad)},
  };
}

}  // namespace tensift::compiler
