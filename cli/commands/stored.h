#pragma once

#include "store/store.h"

namespace tensift {

// Looking must not create a work folder.
bool hasStore(const Workdir& workdir);
// Throws InputError if it has none.
Workdir withStore(const Workdir& workdir);

// For a command that changes bugs or their folders.
Store openForWriting(const Workdir& workdir);

// Into the store and the report. Gives the bug as it is stored then.
Bug saveBisection(Store& store, const Bug& bug);

}  // namespace tensift
