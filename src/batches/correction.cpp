#include "batches/correction.hpp"

#include "table/formats/derived_rows.hpp"
#include "table/memory_needs.hpp"

namespace aitch {
namespace {

constexpr int joint_rounds = 3, steps_alone = joint_rounds + 1;

std::vector<uint32_t> places_of(std::span<const int32_t> batches, int64_t batch) {
  std::vector<uint32_t> places;
  for (uint32_t place = 0; place < batches.size(); ++place) {
    if (batches[place] == batch) places.push_back(place);
  }
  return places;
}

}  // namespace

Correction::Correction(const Context& context, Corpus& corpus, const Metric& metric, const Batches& batches)
    : context_(context), corpus_(corpus), batches_(batches) {
  const auto phase = context.monitor.phase("batches");
  const auto bins = static_cast<double>(corpus.source().bins());
  require_memory(context, {0, bins * (12.0 * static_cast<double>(batches.count()) + 600)}, "the correction of batches");
  samples_ = sample_batches(context, corpus, batches);
  anchors = Anchors(corpus, batches, samples_);
  fit_factors(metric);
  if (std::ranges::count(fits, BatchFit::moved) == 0) return;
  anchors.take_factors(factors);
  const auto correct = [this](int64_t row, std::span<const int32_t> of_values, std::span<double> values) {
    const int32_t batch = batches_.codes[row - corpus_.my_rows().first];
    if (batch >= 0) perturb(of_values, values, factors[batch].values);
  };
  source_ = with_rows_edited({std::shared_ptr<void>(), &corpus.source()}, correct);
  corrected_.emplace(corpus, *source_);
}

FactorFitter Correction::fitter_for(const Points& anchor_rows) const {
  Points moved = anchor_rows;
  for (size_t row = 0; row < moved.size(); ++row)
    perturb_point(moved, row, factors[anchors.layout.batches[row]].values);
  return {context_.comm, std::move(moved), anchors.layout, context_.seed};
}

// First the anchors' batches move toward each other, all at once. Then each batch goes the rest of the way, by more
// rows.
void Correction::fit_factors(const Metric& metric) {
  Communicator& comm = context_.comm;
  const Range mine = comm.share(std::ssize(samples_));
  const Points anchor_rows = unit_rows(anchors.counts, metric);
  factors = Points(anchor_rows.bins, false);
  factors.values.assign(samples_.size() * factors.bins, 1);
  Points own = factors.slice(mine);
  FactorFitter fitter = fitter_for(anchor_rows);
  mixing_before = mixing_of(fitter.short_vectors(), anchors.layout.batches);
  for (int round = 0; round < joint_rounds; ++round) {
    for (int64_t batch = mine.first; batch < mine.end; ++batch) {
      fitter.improve(anchor_rows.take(places_of(anchors.layout.batches, batch)), static_cast<int32_t>(batch),
                     own.values_of(batch - mine.first), 1);
    }
    const Points earlier = std::exchange(factors, comm.concatenate_rows(own));
    if (factors.values == earlier.values) break;
    fitter = fitter_for(anchor_rows);
    context_.checkpoint.stop_if_signalled();
  }
  for_each_sample(context_, corpus_, samples_, [&](int32_t batch, const Counts& counts) {
    const std::span<float> of_batch = own.values_of(batch - mine.first);
    const bool is_anchored = std::ranges::count(anchors.layout.batches, batch) > 0;
    fits.push_back(fitter.improve(unit_rows(counts, metric), batch, of_batch, is_anchored ? 1 : steps_alone));
    if (fits.back() == BatchFit::apart) std::ranges::fill(of_batch, 1);
    to_factors_of_counts(of_batch, metric);
  });
  factors = comm.concatenate_rows(own);
  fits = comm.concatenate(fits);
}

void Correction::shift(SimilarRows& rows, std::span<const int64_t> positions) {
  const auto phase = context_.monitor.phase("shifts");
  Communicator& comm = context_.comm;
  Shard& shard = rows.points;
  std::vector<int64_t> wanted = anchors.rows;
  for (const std::vector<int64_t>& sample : samples_) wanted.insert(wanted.end(), sample.begin(), sample.end());
  for (int64_t& row : wanted) row = corpus_.my_rows().contains(row) ? positions[row - corpus_.my_rows().first] : 0;
  comm.sum_in_place(wanted);
  const std::span<const int64_t> of_anchors(wanted.data(), anchors.size());
  BatchSamples samples = samples_;
  for (auto next = wanted.begin() + std::ssize(of_anchors); std::vector<int64_t> & sample : samples) {
    for (int64_t& position : sample) position = *next++;
  }

  const Matcher matcher(replicate_rows(comm, shard, of_anchors), anchors.layout);
  shifts.emplace(replicate_rows(comm, rows.leading_scores, shard.mine, of_anchors),
                 Shifts::width_of(rows.similarity, matcher.points()[0]), shard.total(), samples.size(), context_.seed);
  std::vector<int32_t> apart;
  for (int32_t batch = 0; batch < fits.size(); ++batch) {
    if (fits[batch] == BatchFit::apart) apart.push_back(batch);
  }
  const Range mine = comm.share(std::ssize(samples));
  for (size_t turn = 0; turn < divide_up(samples.size(), comm.size()); ++turn) {
    const auto sample_of = [&](const Points& held) {
      return sample_in_turn(comm, samples, turn, shard.mine, [&](std::span<const int64_t> some) {
        std::vector<int64_t> local(some.begin(), some.end());
        for (int64_t& row : local) row -= shard.mine.first;
        return held.take(local);
      });
    };
    const PlacedRows sample{sample_of(shard.points), {}, sample_of(rows.leading_scores)};
    if (turn >= mine.size()) continue;
    const auto batch = static_cast<int32_t>(mine.first + turn);
    shifts->fit(
        rows.similarity, sample, static_cast<double>(sample.points.size()) / static_cast<double>(batches_.sizes[batch]),
        matcher.points(), fits[batch] == BatchFit::apart ? Matches() : matcher.match(sample.points, batch, apart),
        fits[batch] == BatchFit::moved);
  }
  shifts->gather(comm);

  for (size_t batch = 0; batch < fits.size(); ++batch) {
    if (shifts->moves(batch)) fits[batch] = BatchFit::moved;
  }
  std::vector<int32_t> codes(shard.mine.size());
  fetch<int32_t>(comm, corpus_.row_owners(), batches_.codes, shard.row_numbers, codes);
  for (size_t row = 0; row < codes.size(); ++row) {
    if (fits[codes[row]] == BatchFit::moved)
      shifts->apply(rows.similarity, codes[row], rows.leading_scores[row], shard.points.values_of(row));
  }
  mixing_after = std::ranges::count(fits, BatchFit::moved) == 0
                     ? mixing_before
                     : mixing_of(replicate_rows(comm, shard, of_anchors), anchors.layout.batches);
}

}  // namespace aitch
