#pragma once

#include <string>
#include <string_view>

#include "support/json.h"

namespace tensift {

// Fills in one of the files in reports/templates/.
std::string renderTemplate(std::string_view name, const Json& data);
// For HTML and XML: whatever is filled in stays text.
std::string renderMarkup(std::string_view name, const Json& data);

}  // namespace tensift
