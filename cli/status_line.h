#pragma once

#include <chrono>
#include <string>
#include <vector>

namespace tensift {

// Progress on stderr: redrawn in place on a terminal, and a plain line now and then anywhere else.
class StatusLine {
 public:
  StatusLine();
  StatusLine(const StatusLine&) = delete;
  StatusLine& operator=(const StatusLine&) = delete;
  ~StatusLine() { erase(); }

  // On a terminal each part has a row, so that none is cut off.
  void show(const std::vector<std::string>& parts);
  // A line that stays.
  void announce(const std::string& line);

 private:
  void erase();

  bool isLive_;
  size_t rowsDrawn_ = 0;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::chrono::steady_clock::duration nextPlainLine_ = std::chrono::seconds(1);
};

// "1:05", "7:59:00".
std::string formatClock(double seconds);

}  // namespace tensift
