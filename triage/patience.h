#pragma once

#include <chrono>
#include <cmath>
#include <cstdint>
#include <utility>

namespace tensift {

// Somebody waits for a script's triage, and the last tenth of a reduction can take most of its time.
class Patience {
 public:
  // By default it never runs out.
  Patience() = default;
  explicit Patience(double timeoutSeconds) : seconds_(kShareOfTimeout * timeoutSeconds) {}

  // With the operators or lines that are left. It runs out once they have stayed as they are for too long.
  void countRun(size_t size) {
    if (std::exchange(size_, size) != size) renew();
    hasRunOut_ |= ++runs_ > kLeastRuns && std::chrono::duration<double>(Clock::now() - since_).count() > seconds_;
  }
  void renew() {
    since_ = Clock::now();
    runs_ = 0;
    hasRunOut_ = false;
  }
  bool hasRunOut() const { return hasRunOut_; }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr double kShareOfTimeout = 0.15;
  static constexpr int kLeastRuns = 20;

  double seconds_ = INFINITY;
  size_t size_ = SIZE_MAX;
  Clock::time_point since_;
  int runs_ = 0;
  bool hasRunOut_ = false;
};

}  // namespace tensift
