#pragma once

#include <string>

#include "metric/learn/split_trial.hpp"

/// The metrics that selection and refinement try. Every move is moderate: scores without labels follow accuracy near
/// the Fisher metric, and keep rising after accuracy has turned.
namespace aitch {

struct Candidate {
  std::string name;     // of the move that made it
  std::string meaning;  // the same in plain words, to follow "to"
  Metric metric;
};

/// The mean share of each bin in these filled rows.
std::vector<double> mean_shares(const Counts& rows, Range range);

/// Weights along the fitted direction, either way and at two strengths. A strength is the standard deviation of
/// log lambda over the corpus's mass, so unused bins do not change it. None if `fitted_lambda` is flat.
std::vector<Candidate> along_fitted_direction(std::span<const double> fitted_lambda, std::span<const double> shares);

/// Weights of idf and of its square, which gives sqrt-tfidf. None if the bins in use are all about as common.
std::vector<Candidate> along_idf(const CorpusStatistics& statistics, std::span<const double> shares);

/// `metric` with a lower alpha, which damps a row's largest bins.
Candidate with_damped_peaks(const Metric& metric);

/// For each bin, the share of its variance that neighbours predict. Bins in few of the `rows` that were measured are
/// drawn towards the share over all bins, and none gets less than a tenth of that. Empty if nothing is predicted.
std::vector<double> bin_reliability(const BinMoments& moments, const Counts& rows, Range range);

/// `metric` with its weights multiplied by a low power of `reliability`. Nothing if the bins are all about as reliable,
/// since there is then no noise to turn down.
std::optional<Candidate> with_reliable_bins(const Metric& metric, std::span<const double> reliability,
                                            std::span<const double> shares);

}  // namespace aitch
