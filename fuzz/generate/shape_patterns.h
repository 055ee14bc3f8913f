#pragma once

#include <boost/container/flat_map.hpp>
#include <boost/container/small_vector.hpp>
#include <optional>

#include "fuzz/generate/swarm_config.h"

namespace tensift {

// The letters of one call's shape patterns, which graph/ops/params.h explains, and the extents that they stand for.
class ShapePatterns {
 public:
  // Binds the letters that are free. On failure nothing changes. A pattern that is relative to the primary operand fits
  // any shape.
  bool match(std::string_view pattern, const Shape& shape);
  Shape sample(std::string_view pattern, Random& random, const SwarmConfig& swarm);
  int64_t extent(char letter, Random& random, const SwarmConfig& swarm);
  void bind(char letter, int64_t extent) { extents_[letter] = extent; }

  // The operator works along `dim` of `primary`.
  void anchor(Shape primary, int64_t dim);
  int64_t dim() const { return dim_; }

 private:
  bool matchOne(std::string_view pattern, const Shape& shape);
  int64_t freshExtent(char letter, Random& random, const SwarmConfig& swarm);
  Shape run(char symbol, Random& random, const SwarmConfig& swarm);

  // Every node that is tried makes and copies these, so they stay off the heap.
  using Batch = boost::container::small_vector<int64_t, 6>;
  boost::container::small_flat_map<char, int64_t, 10> extents_;
  std::optional<Batch> batch_;
  std::optional<int64_t> trailingDims_;
  Shape primary_;
  int64_t dim_ = 0;
};

std::vector<std::string_view> splitAt(std::string_view text, char separator);

}  // namespace tensift
