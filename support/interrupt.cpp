#include "support/interrupt.h"

#include <atomic>
#include <csignal>
#include <ctime>

namespace tensift {
namespace {

std::atomic<bool> requested = false;
std::atomic<time_t> firstSignalAt = 0;

void onSignal(int signal) {
  const time_t now = std::time(nullptr);
  // Wrappers such as timeout(1) deliver one signal twice; only a later one means that the user has lost patience.
  if (!requested.exchange(true) || firstSignalAt == 0) {
    firstSignalAt = now;
  } else if (now - firstSignalAt > 1) {
    std::signal(signal, SIG_DFL);
    std::raise(signal);
  }
}

}  // namespace

void catchInterruptSignals() {
  std::signal(SIGINT, onSignal);
  std::signal(SIGTERM, onSignal);
  // Under nohup a campaign must outlive its terminal.
  if (std::signal(SIGHUP, onSignal) == SIG_IGN) std::signal(SIGHUP, SIG_IGN);
}

void requestInterrupt() { requested = true; }

bool interruptRequested() { return requested; }

}  // namespace tensift
