#include "worker/forks.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <tuple>

#include "outcome/json.h"
#include "worker/process.h"

namespace tensift {

void serveFromForks(const Channel& channel, const fs::path& log) {
  const pid_t self = getpid();
  while (true) {
    const pid_t child = fork();
    if (child == 0) {
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      if (getppid() != self) _exit(1);
    }
    // Where there is no room for a fork, this process serves by itself.
    if (child <= 0) return;
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
    }
    if (status == 0) _exit(0);
    const Failure death = deathOf(status, log);
    std::ignore = ftruncate(STDERR_FILENO, lseek(STDERR_FILENO, 0, SEEK_SET));
    channel.send({{"died", death}});
  }
}

}  // namespace tensift
