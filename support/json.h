#pragma once

#include <nlohmann/json.hpp>

namespace tensift {

using Json = nlohmann::json;

// Messages of crashed programs need not be valid UTF-8, and must not make writing them fail.
template <typename Document>
std::string dumpJson(const Document& document, int indent = -1) {
  return document.dump(indent, ' ', false, Document::error_handler_t::replace);
}

}  // namespace tensift
