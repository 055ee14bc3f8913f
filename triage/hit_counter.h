#pragma once

#include <chrono>

#include "store/store.h"

namespace tensift {

// A common bug is met hundreds of times a second, and each write to the store waits for the disk.
class HitCounter {
 public:
  explicit HitCounter(Store& store) : store_(store) {}

  // False if no stored bug has that identity.
  bool count(const std::string& identity);
  void flush();

 private:
  struct Entry {
    std::string signature;
    int64_t unwritten = 0;
  };

  Store& store_;
  std::map<std::string, Entry> entries_;
  std::chrono::steady_clock::time_point lastFlush_;
};

}  // namespace tensift
