#pragma once

// The parts of Linux's interface that are newer than the kernel headers of glibc 2.28. They are the same on x86-64 and
// AArch64.

#include <cstdint>

namespace tensift {

constexpr int kCloseRange = 436;
constexpr unsigned kCloseRangeOnExec = 1U << 2U;

namespace landlock {

constexpr int kCreateRuleset = 444;
constexpr int kAddRule = 445;
constexpr int kRestrictSelf = 446;

constexpr unsigned kAskVersion = 1;
constexpr int kPathRule = 1;

constexpr uint64_t kWriteFile = 1U << 1U;
constexpr uint64_t kReadFile = 1U << 2U;
constexpr uint64_t kReadFolder = 1U << 3U;
constexpr uint64_t kRemoveFolder = 1U << 4U;
constexpr uint64_t kRemoveFile = 1U << 5U;
constexpr uint64_t kMakeCharacterDevice = 1U << 6U;
constexpr uint64_t kMakeFolder = 1U << 7U;
constexpr uint64_t kMakeFile = 1U << 8U;
constexpr uint64_t kMakeSocket = 1U << 9U;
constexpr uint64_t kMakePipe = 1U << 10U;
constexpr uint64_t kMakeBlockDevice = 1U << 11U;
constexpr uint64_t kMakeLink = 1U << 12U;
constexpr uint64_t kRefer = 1U << 13U;
constexpr uint64_t kTruncate = 1U << 14U;

constexpr uint64_t kScopeSignals = 1U << 1U;

struct Ruleset {
  uint64_t files;
  uint64_t network;
  uint64_t scopes;
};

struct [[gnu::packed]] PathRule {
  uint64_t access;
  int32_t descriptor;
};

}  // namespace landlock
}  // namespace tensift
