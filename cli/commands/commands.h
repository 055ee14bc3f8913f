#pragma once

#include "cli/options.h"

namespace tensift {

enum ExitStatus { kDone = 0, kSawBug = 1, kBadInput = 2, kSetupFailed = 3, kInterrupted = 130 };

int fuzzCommand(const Options& options);
int fuzzAroundCommand(const Options& options);
int runCommand(const Options& options);
int triageCommand(const Options& options);
int watchCommand(const Options& options);
int bisectCommand(const Options& options);
int minimizeCommand(const Options& options);
int listCommand(const Options& options);
int showCommand(const Options& options);
int reportCommand(const Options& options);
int markCommand(const Options& options);
int serveCommand(const Options& options);
int retestCommand(const Options& options);
int mergeCommand(const Options& options);
int generateCommand(const Options& options);
int opsCommand(const Options& options);
int faultsCommand(const Options& options);
int doctorCommand(const Options& options);
int completionCommand(const Options& options);

const std::vector<Command>& commands();

}  // namespace tensift
