#pragma once

#include "store/merge.h"

// A bug's folder, which tensift shares with the user. A hash of each file that tensift writes tells whose it is later.
namespace tensift {

// The graphs, the repro with its data and the report, by name. They can always be made again from the stored bug.
std::map<std::string, std::string> filesOf(const Bug& bug);

// The user's words stay in the report. A file that they have edited otherwise stays, and its new version goes to
// `latest`. What lies under a former id comes along. Gives the bug as it is stored.
Bug writeBugFiles(const Store& store, const std::string& id);

// For the cases that a merge has brought, and their entries. Gives the ids of the entries that have changed.
std::set<std::string> writeFilesOf(const Store& store, const std::vector<Absorbed>& cases);

// Notes the hashes for folders of earlier releases. That must happen before their bugs change.
void adoptBugFolders(const Store& store);

// What the user has put into the report, in the place meant for it.
std::string ownWordsOn(const Bug& bug, const Workdir& workdir);

// Copies the user's words, edits and files from the folder of a stored bug to another folder, and replaces none of
// theirs there. `writeBugFiles` should follow.
void copyUsersWork(const fs::path& from, const Bug& stored, const fs::path& to);

}  // namespace tensift
