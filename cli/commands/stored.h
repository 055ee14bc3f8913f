#pragma once

#include "store/store.h"

namespace tensift {

// Looking must not create a work folder.
bool hasStore(const Workdir& workdir);
// Throws InputError if it has none.
Workdir withStore(const Workdir& workdir);

// For a command that changes bugs or their folders.
Store openForWriting(const Workdir& workdir);

}  // namespace tensift
