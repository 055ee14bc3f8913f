#pragma once

#include <string_view>
#include "support/files.h"
#include "support/json.h"

namespace tensift {

// The command that runs a module of the Python package, such as "worker.main".
std::vector<std::string> pythonCommand(const std::string& python, std::string_view module);

// Calls a function that reads or edits a script, such as "reduce.edits.count", in tensift's own interpreter. None of
// them runs the script. Throws InputError if it refuses.
Json callPythonTool(std::string_view function, const Json& arguments = Json::object());

}  // namespace tensift
