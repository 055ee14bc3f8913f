#pragma once

#include <chrono>

#include "store/store.h"

namespace tensift {

// A common bug is met hundreds of times a second, and each case costs compiles and writes that wait for the disk. So of
// findings with the same operators, flags and symptom, only the first, second, fourth and so on become cases.
class HitCounter {
 public:
  explicit HitCounter(Store& store) : store_(store) {}

  static std::string keyOf(const Finding& finding);
  // False if the finding is to become a case.
  bool count(const std::string& key);
  // The case under which such findings count. With none, the next becomes a case.
  void assign(const std::string& key, const std::string& id);
  void flush();

 private:
  struct Tally {
    std::string id;
    uint64_t seen = 0;
    int64_t unwritten = 0;
  };

  Store& store_;
  std::map<std::string, Tally> tallies_;
  std::chrono::steady_clock::time_point lastFlush_;
};

}  // namespace tensift
