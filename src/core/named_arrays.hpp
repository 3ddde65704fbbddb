#pragma once

#include <map>
#include <string>

#include "core/rows.hpp"

namespace aitch {

/// What a learned thing keeps of itself in a file.
struct NamedArrays {
  std::map<std::string, Buffer<float>> floats;
  std::map<std::string, std::vector<double>> reals;
  std::map<std::string, std::vector<int64_t>> integers;

  template <class Values>
  void put_floats(const std::string& name, const Values& values) {
    floats[name].assign(values.begin(), values.end());
  }
  template <class Values>
  void put_integers(const std::string& name, const Values& values) {
    integers[name].assign(values.begin(), values.end());
  }
  template <class Values>
  Values floats_as(const std::string& name) const {
    return Values(floats.at(name).begin(), floats.at(name).end());
  }
  template <class Values>
  Values integers_as(const std::string& name) const {
    const std::vector<int64_t>& stored = integers.at(name);
    Values values(stored.size());
    std::ranges::copy(stored, values.begin());
    return values;
  }

  void put_matrix(const std::string& name, const Points& dense) {
    floats[name] = dense.values;
    integers[name + "_columns"] = {static_cast<int64_t>(dense.bins)};
  }
  Points matrix(const std::string& name) const {
    Points dense(integers.at(name + "_columns").at(0), false);
    dense.values = floats.at(name);
    return dense;
  }
};

}  // namespace aitch
