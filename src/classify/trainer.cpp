#include "classify/trainer.hpp"

namespace aitch {

bool KernelCache::move_to(const Trainer::Setting& setting,
                          const std::function<std::vector<Points>(const Diffusion&)>& compute) {
  if (held_ && held_->widest_time == setting.widest_time && held_->halvings == setting.halvings) return false;
  if (embedding_ != nullptr) {  // a mean over samples has no short cut to half the time
    matrices_.clear();
    matrices_ = compute({setting.time(), embedding_});
    held_ = setting;
    return true;
  }
  // Always by halving from the widest time, so that the bits do not depend on the settings that came before.
  if (!held_ || held_->widest_time != setting.widest_time || held_->halvings > setting.halvings) {
    matrices_.clear();
    matrices_ = compute({setting.widest_time, nullptr});
    held_ = {.widest_time = setting.widest_time};
  }
  for (; held_->halvings < setting.halvings; ++held_->halvings) {
    for (Points& matrix : matrices_) halve_diffusion_time(matrix);
  }
  return true;
}

}  // namespace aitch
