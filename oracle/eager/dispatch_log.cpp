#include "oracle/eager/dispatch_log.h"

#include <ATen/record_function.h>
#include <c10/util/ScopeExit.h>

#include <algorithm>

#include "oracle/eager/aten.h"

namespace tensift {
namespace {

// LibTorch's callbacks take no context.
thread_local std::set<std::string> dispatched;
// For each operator under way, whether it is only a shorthand for others.
thread_local std::vector<bool> shorthands;

std::unique_ptr<at::ObserverContext> onEnter(const at::RecordFunction& call) {
  const auto name = call.operator_name();
  const auto op = name ? c10::Dispatcher::singleton().findSchema(*name) : std::nullopt;
  if (op && std::ranges::count(shorthands, false) == 0) {
    std::string plain = name->name.substr(name->name.rfind(':') + 1);
    if (plain.ends_with('_') && !plain.ends_with("__")) plain.pop_back();
    dispatched.insert(std::move(plain));
  }
  shorthands.push_back(!op || op->hasKernelForDispatchKey(c10::DispatchKey::CompositeImplicitAutograd));
  return nullptr;
}

void onLeave(const at::RecordFunction& /*call*/, at::ObserverContext* /*context*/) { shorthands.pop_back(); }

}  // namespace

std::set<std::string> operatorsDispatchedBy(const std::function<void()>& action) {
  const auto handle =
      at::addThreadLocalCallback(at::RecordFunctionCallback(onEnter, onLeave).scopes({at::RecordScope::FUNCTION}));
  const auto stop = c10::make_scope_exit([&] { at::removeCallback(handle); });
  dispatched.clear();
  action();
  return dispatched;
}

}  // namespace tensift
