#pragma once

#include "cli/output.h"
#include "fuzz/around/search.h"

// How `fuzz --around` ends.
namespace tensift {

// Markdown, for a pull request.
std::string aroundText(const AroundPlan& plan, const AroundResult& result);
Document aroundJson(const AroundPlan& plan, const AroundResult& result);

}  // namespace tensift
