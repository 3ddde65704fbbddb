#pragma once

#include "aitch/aitch.hpp"
#include "api/input.hpp"

namespace aitch {

struct Histograms::State {
  DatasetOptions file;  // has no path if the rows are in memory
  std::span<const double> values;
  std::span<const int32_t> indices;
  std::span<const int64_t> offsets;  // empty for dense rows
  size_t bins = 0;

  /// Collective. Threads share the rows in memory; processes each have their own.
  Input open(Job& job, const ExpectedBins* expected = nullptr, bool are_points = false) const;
};

struct Session::State {
  JobSettings settings;
  std::shared_ptr<Communicator> ranks;  // null for threads
  std::vector<std::string> warnings;

  /// Runs `work` as this process's rank, or on all its threads, which it numbers from 0.
  void run(const std::function<void(Job&, size_t thread)>& work);
  size_t threads() const { return settings.threads.value_or(1); }
};

}  // namespace aitch
