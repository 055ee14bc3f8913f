#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "outcome/generator_tally.h"
#include "outcome/outcome.h"
#include "support/files.h"

namespace tensift {

// Eager at work for the judge, on values that the program itself does not have.
inline constexpr std::string_view kRerunStage = "rerun";

using VerdictCounts = std::array<uint64_t, kVerdictNames.size()>;

// For each edge of builtin, and at first 0.
struct EdgeRecords {
  static constexpr size_t kRoom = 1 << 17;
  size_t count;
  // The higher, the smaller the smallest program that has reached it.
  std::array<uint16_t, kRoom> scores;
  std::array<uint32_t, kRoom> hits;
  // Names that program, if it is a long one.
  std::array<uint32_t, kRoom> owners;
};

// Memory that a worker shares with its supervisor, so that what it was doing is known after it has died or hung.
class WorkerStatus {
 public:
  // Both sides name the same folder.
  explicit WorkerStatus(const fs::path& folder);
  WorkerStatus(const WorkerStatus&) = delete;
  WorkerStatus& operator=(const WorkerStatus&) = delete;
  ~WorkerStatus();

  // Starts the clock that a timeout is measured on.
  void enter(std::string_view stage);
  void rest();
  void showProgram(std::string_view text);
  // What is counted and charged from now on belongs to the generator of that number.
  void showGenerator(size_t generator);
  void count(Verdict verdict);
  void charge(double cpuSeconds);
  // From now on, a fatal signal leaves the innermost function here.
  void recordFatalSignals();

  std::string stage() const;
  // Zero at rest.
  std::chrono::duration<double> timeInStage() const;
  std::string program() const;
  std::string frame() const;
  size_t generator() const;
  const fs::path& folder() const { return folder_; }
  // Those since the last call.
  VerdictCounts takeCounts();
  GeneratorTally takeTally(size_t generator);
  // A worker finds them again after it has been revived.
  EdgeRecords& edges();

 private:
  struct Page;
  fs::path folder_;
  Page* page_;
};

}  // namespace tensift
