#include "core/stop_check.hpp"

#include <utility>

namespace aitch {
namespace {

thread_local const StopCheck* innermost_check = nullptr;

}  // namespace

StopCheck::StopCheck(std::function<void()> check)
    : check_(std::move(check)), outer_(std::exchange(innermost_check, this)) {}

StopCheck::~StopCheck() { innermost_check = outer_; }

void stop_if_asked() {
  if (innermost_check != nullptr) innermost_check->check_();
}

}  // namespace aitch
