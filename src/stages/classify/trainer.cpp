#include "stages/classify/trainer.hpp"

#include "classify/diffusion.hpp"

namespace aitch {

bool KernelCache::move_to(const Trainer::Setting& setting, const std::function<std::vector<Points>(double)>& compute) {
  if (held_ && held_->widest_time == setting.widest_time && held_->halvings == setting.halvings) return false;
  // Always by halving from the widest time, so that the bits do not depend on the settings that came before.
  if (!held_ || held_->widest_time != setting.widest_time || held_->halvings > setting.halvings) {
    matrices_.clear();
    matrices_ = compute(setting.widest_time);
    held_ = {.widest_time = setting.widest_time};
  }
  for (; held_->halvings < setting.halvings; ++held_->halvings) {
    for (Points& matrix : matrices_) halve_diffusion_time(matrix);
  }
  return true;
}

}  // namespace aitch
