#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "outcome/outcome.h"
#include "support/files.h"

namespace tensift {

// Eager at work for the judge, on values that the program itself does not have.
inline constexpr std::string_view kRerunStage = "rerun";

using VerdictCounts = std::array<uint64_t, kVerdictNames.size()>;

// Memory that a worker shares with its supervisor, so that what it was doing is known after it has died or hung.
class Beacon {
 public:
  // Both sides name the same folder.
  explicit Beacon(const fs::path& folder);
  Beacon(const Beacon&) = delete;
  Beacon& operator=(const Beacon&) = delete;
  ~Beacon();

  // Starts the clock that a timeout is measured on.
  void enter(std::string_view stage);
  void rest();
  void showProgram(std::string_view text);
  void count(Verdict verdict);
  // From now on, a fatal signal leaves the innermost function here.
  void recordFatalSignals();

  std::string stage() const;
  // Zero at rest.
  std::chrono::duration<double> timeInStage() const;
  std::string program() const;
  std::string frame() const;
  // Those since the last call.
  VerdictCounts takeCounts();
  // A number for each edge of builtin, at first 0, which a worker finds again after it has been revived.
  std::span<uint16_t> edgeRecords(size_t edges);

 private:
  struct Page;
  Page* page_;
};

}  // namespace tensift
