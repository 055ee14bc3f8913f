#pragma once

#include "store/bug.h"

namespace tensift {

// How much a stored bug asks for the user's attention, the most first.
enum class BugStatus { CameBack, New, Known, Reported, Duplicate, Ignored, Fixed };
inline constexpr auto kStandingNames =
    std::to_array<std::string_view>({"came-back", "new", "known", kReported, kDuplicate, kIgnored, kFixed});

inline std::string_view nameOf(BugStatus status) { return kStandingNames[static_cast<size_t>(status)]; }

BugStatus statusOf(const Bug& bug);
inline bool isNews(const Bug& bug) { return statusOf(bug) <= BugStatus::New; }

// Whether it is fixed, and a retest has shown that for a release no newer than this one.
bool isFixedIn(const Bug& bug, const std::string& release);

// "2.14.1", without the build's suffix. For builtin, that of LibTorch.
std::string releaseIn(const Environment& environment, const TargetSpec& target);

}  // namespace tensift
