#pragma once

#include <functional>

#include "fuzz/schedule/novelty_scheduler.h"

namespace tensift {

// Deals the graphs out, by index, to groups that can be compiled as one. One for which `staysAlone` says so gets its
// own.
std::vector<std::vector<size_t>> indicesInPacks(const std::vector<const Graph*>& graphs,
                                                const std::function<bool(size_t)>& staysAlone, size_t operatorsInPack);

// The same for candidates. One that eager rejects stays alone too.
std::vector<std::vector<Candidate>> groupForPacks(std::vector<Candidate> candidates,
                                                  const std::function<bool(const Candidate&)>& staysAlone,
                                                  size_t operatorsInPack);

// What to run in its place, to find the members at fault.
std::vector<std::vector<Candidate>> partsOfCrashedPack(const std::vector<Candidate>& members);

}  // namespace tensift
