#pragma once

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <string_view>

#include "compiler/rules/value.h"

namespace tensift::compiler {

// The tensors of a program by name. An in-place operator returns its very operand, so one may have several names.
class Scope {
 public:
  // Names have to outlive the scope.
  void add(std::string_view name, const Value& value) {
    positions_[name] = tensors_.size();
    tensors_.push_back(value);
  }
  void addSynonym(std::string_view name, std::string_view known) {
    const size_t position = positions_.at(known);
    positions_[name] = position;
  }

  Value& at(std::string_view name) { return tensors_[positions_.at(name)]; }
  // Null for a number.
  const Value* find(std::string_view name) const {
    const auto found = positions_.find(name);
    return found == positions_.end() ? nullptr : &tensors_[found->second];
  }
  // Whether another tensor is the same primitive.
  bool hasTwin(std::string_view name) const { return std::ranges::count(tensors_, find(name)->id(), &Value::id) > 1; }

 private:
  boost::unordered_flat_map<std::string_view, size_t> positions_;
  std::vector<Value> tensors_;
};

}  // namespace tensift::compiler
