#pragma once

#include <fmt/format.h>

#include <string>

#include "compiler/ir/scalar.h"

namespace tensift::compiler {

// A vector has this many cells on every machine, so that a verdict does not depend on where it was reached.
constexpr int kLanes = 4;

// An LLVM value that holds a cell, or a vector of them.
struct Register {
  std::string name;
  int lanes = 1;

  // "i64", or "<4 x i64>".
  std::string type(std::string_view element = "i64") const;
  std::string typed() const { return type() + " " + name; }
};

// Writes the text of one LLVM function, and knows the instructions for each scalar operation.
class LlvmFunction {
 public:
  // Gives the instruction's result.
  template <typename... Args>
  std::string value(fmt::format_string<Args...> instruction, Args&&... args) {
    const std::string name = freshName("%v");
    line("{} = {}", name, fmt::format(instruction, std::forward<Args>(args)...));
    return name;
  }
  template <typename... Args>
  void line(fmt::format_string<Args...> instruction, Args&&... args) {
    body_ += fmt::format("  {}\n", fmt::format(instruction, std::forward<Args>(args)...));
  }
  void label(const std::string& name) { body_ += name + ":\n"; }
  std::string freshName(std::string_view prefix) { return fmt::format("{}{}", prefix, names_++); }
  // A pointer to room for a vector.
  std::string local();

  Register splat(const Register& scalar, int lanes);
  Register select(const std::string& mask, const Register& a, const Register& b);
  Register operation(Op op, DType dtype, const Register& a, const Register& b);
  Register cast(DType from, DType to, const Register& a);

  std::string finish(std::string_view name) const;

 private:
  std::string asReal(const Register& a);
  Register fromReal(const std::string& real, DType dtype, int lanes);
  Register fromMask(const std::string& mask, int lanes);
  Register wrapped(const Register& a, DType dtype);
  Register onReals(Op op, DType dtype, const Register& a, const Register& b);
  Register onIntegers(Op op, DType dtype, const Register& a, const Register& b);
  Register callHelper(const char* helper, int first, int second, std::initializer_list<Register> operands);

  std::string locals_;
  std::string body_;
  int names_ = 0;
};

}  // namespace tensift::compiler
