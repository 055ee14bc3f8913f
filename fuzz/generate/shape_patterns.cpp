#include "fuzz/generate/shape_patterns.h"

#include <algorithm>
#include <cctype>
#include <ranges>

#include "fuzz/generate/inputs.h"

namespace tensift {
namespace {

bool isDigit(char symbol) { return std::isdigit(static_cast<unsigned char>(symbol)) != 0; }

bool isRelative(char symbol) {
  return symbol == '~' || symbol == '@' || symbol == '-' || symbol == 'T' || symbol == 'B';
}

}  // namespace

std::vector<std::string_view> splitAt(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (const auto part : text | std::views::split(separator)) parts.emplace_back(part.begin(), part.end());
  if (parts.empty()) parts.emplace_back();
  return parts;
}

void ShapePatterns::anchor(Shape primary, int64_t dim) {
  primary_ = std::move(primary);
  dim_ = dim;
  extents_['D'] = primary_.empty() ? 1 : primary_[dim];
  extents_['N'] = elementCount(primary_);
  if (primary_.size() >= 2) extents_['M'] = std::min(primary_.back(), primary_[primary_.size() - 2]);
}

bool ShapePatterns::matchOne(std::string_view pattern, const Shape& shape) {
  if (std::ranges::any_of(pattern, isRelative)) return true;
  const bool hasBatch = pattern.find('*') != std::string_view::npos;
  const int64_t batchRank = std::ssize(shape) - std::ssize(pattern) + (hasBatch ? 1 : 0);
  if (batchRank < 0 || (batchRank > 0 && !hasBatch)) return false;
  auto next = shape.begin();
  for (const char symbol : pattern) {
    if (symbol == '*') {
      if (!batch_) batch_.emplace(next, next + batchRank);
      if (!std::equal(next, next + batchRank, batch_->begin(), batch_->end())) return false;
      next += batchRank;
    } else if (const int64_t extent = *next++;
               extent != (isDigit(symbol) ? symbol - '0' : extents_.emplace(symbol, extent).first->second)) {
      return false;
    }
  }
  return true;
}

bool ShapePatterns::match(std::string_view pattern, const Shape& shape) {
  const auto extents = extents_;
  const bool hadBatch = batch_.has_value();
  const size_t bar = pattern.find('|');
  if (matchOne(pattern.substr(0, bar), shape)) return true;
  extents_ = extents;
  if (!hadBatch) batch_.reset();
  return bar != std::string_view::npos && match(pattern.substr(bar + 1), shape);
}

int64_t ShapePatterns::freshExtent(char letter, Random& random, const SwarmConfig& swarm) {
  if (letter >= 'r' && letter <= 't') return random.between(1, 3);
  if (letter == 'L') return random.between(random.chance(swarm.emptyExtents) ? 0 : 1, extent('D', random, swarm));
  if (letter != 'g') return std::min<int64_t>(sampleExtent(random, swarm), primary_.empty() ? INT64_MAX : 129);
  const int64_t channels = extent('c', random, swarm);
  const auto groups = random.oneOf<int64_t>({1, 1, 2, 3, channels});
  return groups > 0 && channels % groups == 0 ? groups : 1;
}

int64_t ShapePatterns::extent(char letter, Random& random, const SwarmConfig& swarm) {
  if (isDigit(letter)) return letter - '0';
  if (!extents_.contains(letter)) extents_[letter] = freshExtent(letter, random, swarm);
  return extents_[letter];
}

Shape ShapePatterns::run(char symbol, Random& random, const SwarmConfig& swarm) {
  const int64_t rank = std::ssize(primary_);
  Shape shape = primary_;
  switch (symbol) {
    case '*':
      if (!batch_) {
        shape = sampleType(random, swarm).shape;
        batch_.emplace(shape.begin(), shape.end());
      }
      return {batch_->begin(), batch_->end()};
    case 'B': return {primary_.begin(), primary_.end() - std::min<int64_t>(rank, 2)};
    case 'T':
      if (!trailingDims_) trailingDims_ = std::min<int64_t>(rank, random.oneOf({1, 1, 1, 2}));
      return {primary_.end() - *trailingDims_, primary_.end()};
    case '-':
      if (rank > 0) shape.erase(shape.begin() + dim_);
      return shape;
    case '~':
      if (random.chance(0.5)) return shape;
      shape.erase(shape.begin(), shape.begin() + random.between(0, rank));
      for (int64_t& size : shape) size = random.chance(0.3) ? 1 : size;
      return shape;
    default: return {extent(symbol, random, swarm)};
  }
}

Shape ShapePatterns::sample(std::string_view pattern, Random& random, const SwarmConfig& swarm) {
  const std::vector<std::string_view> options = splitAt(pattern, '|');
  pattern = random.pick(options);
  Shape shape;
  if (pattern.starts_with('@')) {
    shape = primary_;
    if (!shape.empty()) shape[dim_] = extent(pattern[1], random, swarm);
    return shape;
  }
  // Beside named dimensions, a batch is short.
  if (!batch_ && pattern.size() > 1 && pattern.find('*') != std::string_view::npos) {
    batch_.emplace(random.oneOf<size_t>({0, 0, 1, 1, 2}));
    for (int64_t& size : *batch_) size = sampleExtent(random, swarm);
  }
  for (const char symbol : pattern) std::ranges::copy(run(symbol, random, swarm), std::back_inserter(shape));
  return shape;
}

}  // namespace tensift
