#pragma once

#include "store/store.h"
#include "triage/executor.h"

// Stored bugs on other builds of their compiler.
namespace tensift {

struct Retested {
  // As it is stored afterwards.
  Bug bug;
  Retest retest;
  // Of the case that decides the status, which need not be the entry's own.
  Outcome outcome;
  std::string caseId;
  // It was not known to be back before.
  bool hasJustComeBack = false;
};

// Runs the cases of a bug until one fails as it did. The result goes into the store and the report if this is the
// bug's own compiler.
Retested retest(Store& store, Executor& executor, const Bug& bug);

// Between releases a function moves or a message is reworded, and the bug stays.
bool isSameAcrossReleases(const Outcome& outcome, const Outcome& earlier);

// Installs it if it is missing.
TargetSpec onRelease(TargetSpec spec, const std::string& release);

// The oldest first, each yet without a verdict.
std::vector<Variant> inOrder(std::vector<std::string> releases);

std::vector<Variant> tryReleases(const Finding& finding, const std::vector<std::string>& releases,
                                 const std::function<void(const std::string&)>& announce);

// By file: what a script's data looks like now.
std::map<std::string, std::string> digestsOf(const std::vector<std::string>& files);

}  // namespace tensift
