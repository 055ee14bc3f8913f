#include "cli/status_line.h"

#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "cli/output.h"
#include "support/text.h"

namespace tensift {

StatusLine::StatusLine() {
  const char* terminal = std::getenv("TERM");
  isLive_ = terminalWidth(STDERR_FILENO) > 0 && (terminal == nullptr || std::string_view(terminal) != "dumb");
}

void StatusLine::erase() {
  if (rowsDrawn_ > 0) fmt::print(stderr, "\r\033[{}A\033[J", rowsDrawn_);
  rowsDrawn_ = 0;
}

void StatusLine::show(const std::vector<std::string>& parts) {
  using std::chrono::seconds;
  if (isLive_) {
    // One write, so that it does not flicker.
    std::string text = rowsDrawn_ > 0 ? fmt::format("\r\033[{}A", rowsDrawn_) : "";
    const size_t width = std::max<size_t>(terminalWidth(STDERR_FILENO), 20);
    for (const std::string& part : parts) text += abbreviate(part, width - 1) + "\033[K\n";
    fmt::print(stderr, "{}\033[J", text);
    rowsDrawn_ = parts.size();
    return;
  }
  const auto elapsed = std::chrono::steady_clock::now() - start_;
  if (elapsed < nextPlainLine_) return;
  fmt::print(stderr, "{}\n", fmt::join(parts, " | "));
  // Often at first, and seldom enough later for a night's log.
  nextPlainLine_ = elapsed + std::clamp<decltype(start_)::duration>(elapsed / 4, seconds(5), seconds(60));
}

void StatusLine::announce(const std::string& line) {
  erase();
  fmt::print(stderr, "{}\n", line);
}

std::string formatClock(double seconds) {
  const int64_t whole = std::llround(std::max(seconds, 0.0));
  return whole < 3600 ? fmt::format("{}:{:02}", whole / 60, whole % 60)
                      : fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

}  // namespace tensift
