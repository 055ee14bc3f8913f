#pragma once

#include <sys/types.h>

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "outcome/run_result.h"
#include "support/files.h"
#include "worker/channel.h"
#include "worker/sandbox.h"

namespace tensift {

struct Launch {
  std::vector<std::string> command;
  // On top of our own.
  std::map<std::string, std::string> environment{};
  // Takes both of its output streams. Without one, they go to our stderr.
  fs::path log{};
  // Then Ctrl-C does not reach it, and ending it ends all that it has started.
  bool ownGroup = false;
  // If given, it runs in a sandbox.
  std::optional<Confinement> confinement{};
};

// These variables, and under other names the values that the user has given them, with which a script is to run.
std::map<std::string, std::string> keepingUsers(const std::map<std::string, std::string>& variables);

// The process itself first.
std::vector<pid_t> descendantsOf(pid_t process);

// For a status as waitpid gives it.
Failure deathOf(int status, const fs::path& log);

// A child with a channel to it. It ends with this object, and with the thread that made it however that one ends.
class Process {
 public:
  explicit Process(const Launch& launch);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  Channel& channel() { return *channel_; }
  // The next message; nothing if there is none in time or the child has ended.
  std::optional<Json> receive(std::chrono::milliseconds patience);
  // Sends SIGTERM, so that the child can tidy up, which the destructor does not let it do.
  void askToEnd();
  bool hasEnded();
  // So far, with all that it has started.
  double cpuSeconds() const;
  // These two need a child that has ended.
  bool succeeded() const { return status_ == 0; }
  Failure death() const { return deathOf(*status_, log_); }

 private:
  bool ownGroup_;
  fs::path log_;
  std::unique_ptr<Channel> channel_;
  pid_t pid_;
  std::optional<int> status_;
};

}  // namespace tensift
