#pragma once

#include <cstdint>
#include <initializer_list>
#include <utility>
#include <vector>

namespace tensift {

// SplitMix64 with our own distributions: the standard library's differ between its implementations, and the seeded
// values of a stored graph must not.
class Random {
 public:
  explicit Random(uint64_t seed) : state_(seed) {}

  uint64_t bits() {
    uint64_t z = state_ += 0x9e3779b97f4a7c15;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return z ^ (z >> 31);
  }

  // In [0, 1).
  double unit() { return static_cast<double>(bits() >> 11) * 0x1p-53; }
  bool chance(double probability) { return unit() < probability; }
  // In [0, count), and 0 when there is nothing to choose from.
  int64_t below(uint64_t count) { return count == 0 ? 0 : static_cast<int64_t>(bits() % count); }
  // Both ends included.
  int64_t between(int64_t low, int64_t high) { return high <= low ? low : low + below(high - low + 1); }

  template <typename Container>
  auto& pick(Container& items) {
    return items[below(std::size(items))];
  }
  template <typename T>
  T oneOf(std::initializer_list<T> items) {
    return items.begin()[below(items.size())];
  }
  template <typename T>
  void shuffle(std::vector<T>& items) {
    for (size_t i = items.size(); i > 1; --i) std::swap(items[i - 1], items[below(i)]);
  }

 private:
  uint64_t state_;
};

}  // namespace tensift
