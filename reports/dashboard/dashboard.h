#pragma once

#include "store/store.h"

// The dashboard, and one page for each bug. They need no network, and no server either.
namespace tensift {

// By its path from the top, such as "index.html". Nothing if there is no such file.
std::optional<std::string> dashboardFile(const Store& store, const std::string& path);

void writeDashboard(const Store& store, const fs::path& folder);

// The two kinds of page.
std::string indexPage(const Store& store);
std::string bugPage(const Bug& bug);

}  // namespace tensift
