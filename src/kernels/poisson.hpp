#pragma once

#include <span>

#include "kernels/random.hpp"

namespace aitch::kernels {

/// One Poisson count for each mean, from 0 to 1e9. Probabilities are right to about 1e-6.
void draw_poisson(RandomStream& random, std::span<const float> means, std::span<double> counts);

}  // namespace aitch::kernels
