#include <SQLiteCpp/Exception.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "cli/commands/commands.h"
#include "store/workdir.h"
#include "support/error.h"
#include "support/interrupt.h"
#include "support/text.h"
#include "targets/torch/release.h"

namespace tensift {
namespace {

std::string overview() {
  std::string text =
      "tensift finds bugs in tensor compilers, shrinks each to a few operators, and writes its report.\n\n"
      "Usage: tensift COMMAND [options]\n\n";
  for (const Command& command : commands()) {
    text += fmt::format("  {:<21}{}\n", fmt::format("{} {}", command.name, command.operand), command.summary);
  }
  return text +
         "\nStart with 'tensift fuzz --time 2m' or 'tensift triage script.py'.\n"
         "'tensift COMMAND --help' lists a command's options, and 'tensift --version' names the release.\n"
         "Exit status: 0 done, 1 run saw a bug, 2 bad input or usage, 3 the set-up failed.\n";
}

const Command* findCommand(std::string_view name) {
  const auto found = std::ranges::find(commands(), name, &Command::name);
  return found == commands().end() ? nullptr : &*found;
}

// SQLite's errors name no file.
int run(const Command& command, const Options& options) {
  try {
    return command.run(options);
  } catch (const SQLite::Exception& error) {
    throw std::runtime_error(fmt::format("{}: {}", Workdir(options.workdir).store().string(), error.what()));
  }
}

int dispatch(std::vector<std::string> arguments) {
  if (arguments.empty()) {
    fmt::print(stderr, "{}", overview());
    return kBadInput;
  }
  if (arguments[0] == "help") arguments[0] = "--help";
  // Options may come before the command.
  const auto name = arguments[0].starts_with('-') ? std::ranges::find_if(arguments, findCommand) : arguments.begin();
  if (name == arguments.end() && (arguments[0] == "--help" || arguments[0] == "-h")) {
    fmt::print("{}", overview());
    return kDone;
  }
  if (arguments[0] == "--version" || arguments[0] == "version") {
    fmt::print("tensift {}, with PyTorch {}\n", TENSIFT_VERSION, bundledRelease());
    return kDone;
  }
  const Command* command = name == arguments.end() ? nullptr : findCommand(*name);
  if (command == nullptr) {
    std::vector<std::string> names;
    names.reserve(commands().size());
    for (const Command& known : commands()) names.emplace_back(known.name);
    const std::string hint = suggestion(arguments[0], names);
    throw InputError(fmt::format("there is no command '{}'{}", arguments[0], hint.empty() ? "; see --help" : hint));
  }
  arguments.erase(name);
  const Options options = parseOptions(*command, arguments);
  if (!options.help) return run(*command, options);
  fmt::print("{}", helpFor(*command));
  return kDone;
}

int fail(ExitStatus status, std::string_view cause) {
  fmt::print(stderr, "tensift: {}\n", plainText(std::string(cause)));
  return status;
}

}  // namespace
}  // namespace tensift

int main(int argc, char** argv) {
  using namespace tensift;
  try {
    const int status = dispatch({argv + 1, argv + argc});
    if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return status;
    return fail(kSetupFailed, fmt::format("cannot write the output: {}", std::strerror(errno)));
  } catch (const InputError& error) {
    return fail(kBadInput, error.what());
  } catch (const Interrupted&) {
    return fail(kInterrupted, "interrupted");
  } catch (const std::exception& error) {
    return fail(kSetupFailed, error.what());
  }
}
