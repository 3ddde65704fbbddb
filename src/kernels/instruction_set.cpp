#include "kernels/instruction_set.hpp"

#include <cstdlib>
#include <mutex>
#include <string_view>

#include <fmt/format.h>
#include <hwy/highway.h>

#include "core/error.hpp"

namespace aitch::kernels {
namespace {

std::mutex choice_mutex;

/// Highway gives the better sets the lower bits.
int64_t compiled_and_supported() {
  static const int64_t all = hwy::SupportedTargets() & HWY_TARGETS;
  return all;
}

int64_t& in_use() {
  static int64_t sets = compiled_and_supported();
  return sets;
}

}  // namespace

const char* instruction_set() {
  const std::lock_guard lock(choice_mutex);
  return hwy::TargetName(in_use() & -in_use());
}

int64_t usable_instruction_sets() {
  const char* limit = std::getenv("AITCH_INSTRUCTION_SET");
  if (limit == nullptr || *limit == 0) return compiled_and_supported();
  std::vector<std::string_view> names;
  for (int64_t sets = HWY_TARGETS; sets != 0; sets &= sets - 1) {
    if (names.emplace_back(hwy::TargetName(sets & -sets)) == limit) return sets & compiled_and_supported();
  }
  throw InputError(fmt::format("AITCH_INSTRUCTION_SET is '{}'; give one of {}", limit, fmt::join(names, ", ")));
}

void use_instruction_sets(int64_t sets) {
  const std::lock_guard lock(choice_mutex);
  if (std::exchange(in_use(), sets) != sets) hwy::DisableTargets(~sets);
}

}  // namespace aitch::kernels
