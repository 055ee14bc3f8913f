#pragma once

namespace tensift {

// Unwinds whatever is waiting for a worker. Not a std::exception, so that no handler of errors swallows it.
struct Interrupted {};

// Makes Ctrl-C, SIGTERM and SIGHUP request an interrupt. A second Ctrl-C ends the process at once.
void catchInterruptSignals();
void requestInterrupt();
bool interruptRequested();

}  // namespace tensift
