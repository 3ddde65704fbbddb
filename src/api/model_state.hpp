#pragma once

#include "aitch/model.hpp"
#include "io/dataset.hpp"
#include "simplex/mapper.hpp"

namespace aitch {

struct Model::State {
  State(Metric its_metric, ExpectedBins its_bins)
      : metric(std::move(its_metric)), bins(std::move(its_bins)), mapper(metric) {}

  Metric metric;
  ExpectedBins bins;
  Mapper mapper;  // has scratch space, so each call works on a copy
};

}  // namespace aitch
