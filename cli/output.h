#pragma once

#include <string>
#include <vector>

#include "store/bug.h"
#include "store/workdir.h"
#include "support/json.h"
#include "support/text.h"

// How findings look, to programs and to people.
namespace tensift {

using Document = nlohmann::ordered_json;

void printJson(const Document& document);

// The signature is empty unless the outcome is a bug.
Document findingJson(const Outcome& outcome, const std::string& signature, const TargetSpec& target);
// Empty unless its outcome is a bug.
Document rankingJson(const Finding& bug);
Document bisectionJson(const Bisection& bisection);
Document bugJson(const Bug& bug, const Workdir& workdir);
Document bugsJson(const std::vector<Bug>& bugs, const Workdir& workdir);

// The first row is the heading. On a terminal too narrow for a row, its last cell gets a line of its own.
void printTable(const std::vector<std::vector<std::string>>& rows);
// Beside others, those of low priority get one line in all.
void printBugTable(std::vector<Bug> bugs, const Workdir& workdir);
void printBug(const Bug& bug, const Workdir& workdir, const std::vector<std::string>& notes = {});
// "new", "duplicate of 3f2a91bc".
std::string spelledStatus(const Bug& bug);
void printBisection(const Bisection& bisection, bool withAblation);
void printNotes(const std::vector<std::string>& notes);

// A line that the user can type: the program as they called it, and --workdir where it is needed.
std::string commandLine(const std::string& arguments, const Workdir& workdir);
std::string commandLine(const std::string& arguments);
void printNextSteps(const std::vector<std::pair<std::string, std::string>>& commandsAndPurposes);

// Zero if the descriptor is no terminal.
size_t terminalWidth(int descriptor);

}  // namespace tensift
