#include "index/new_batches.hpp"

#include "simplex/mapper.hpp"

namespace aitch {
namespace {

constexpr size_t most_judged_pairs = 100;

PlacedRows some_of(const PlacedRows& rows, const std::vector<uint32_t>& which) {
  PlacedRows some{rows.points.take(which)};
  for (const uint32_t row : which) some.terms.push_back(rows.terms[row]);
  return some;
}

float handicap_of(const Reference& reference, Novelty& novelty, const Counts& counts, const PlacedRows& sample,
                  const PlacedRows& anchors, std::span<const Matches::Pair> pairs) {
  std::vector<uint32_t> rows, partners;
  std::vector<int64_t> own_rows;
  for (size_t i = 0; i < pairs.size(); i += divide_up(pairs.size(), most_judged_pairs)) {
    rows.push_back(pairs[i].row);
    own_rows.push_back(reference.anchors().rows[partners.emplace_back(pairs[i].anchor)]);
  }
  const Answerer answerer = reference.answerer(1);
  const std::vector<Answer> ours = answerer.answer(some_of(sample, rows)),
                            theirs = answerer.answer(some_of(anchors, partners), own_rows);
  std::vector<float> gaps;
  for (size_t i = 0; i < rows.size(); ++i)
    gaps.push_back(novelty.at_usual_depth(ours[i].outlier_score, depth_of(counts[rows[i]])) - theirs[i].outlier_score);
  std::ranges::sort(gaps);
  return gaps[gaps.size() / 2];
}

}  // namespace

NewBatches::NewBatches(const Context& context, Corpus& queries, Batches batches, const Reference& reference,
                       Novelty& novelty)
    : batches_(std::move(batches)), reference_(reference), factors_(queries.source().bins(), false) {
  const auto phase = context.monitor.phase("batches");
  Communicator& comm = context.comm;
  Counts corrected;
  comm.agree([&] { corrected = reference.anchors().corrected(); });
  const AnchorLayout& layout = reference.anchors().layout;
  const Similarity& similarity = reference.head().similarity.value();
  const FactorFitter fitter(comm, unit_rows(corrected, reference.metric()), layout, context.seed);
  const PlacedRows anchors = reference.place_anchors(corrected, numbers_in({0, std::ssize(corrected)}));
  const Matcher matcher(anchors.points, layout);
  shifts_.emplace(anchors.leading_scores, Shifts::width_of(similarity, anchors.points[0]), std::ssize(corrected),
                  batches_.count(), context.seed);

  for_each_sample(
      context, queries, sample_batches(context, queries, batches_), [&](int32_t batch, const Counts& counts) {
        const size_t own = fits_.size();
        factors_.values.resize((own + 1) * factors_.bins, 1);
        const std::span<float> factors = factors_.values_of(own);
        BatchFit& fit =
            fits_.emplace_back(fitter.improve(unit_rows(counts, reference.metric()), new_batch, factors, 1));
        to_factors_of_counts(factors, reference.metric());
        Counts moved = counts;
        perturb(moved.indices, moved.values, factors);
        PlacedRows sample = similarity.place(Mapper(reference.metric()).map(moved));
        const Matches matches = fit == BatchFit::apart ? Matches() : matcher.match(sample.points, new_batch);
        shifts_->fit(similarity, sample,
                     static_cast<double>(counts.size()) / static_cast<double>(batches_.sizes[batch]), anchors.points,
                     matches, fit == BatchFit::moved);
        if (shifts_->moves(own)) fit = BatchFit::moved;
        handicaps_.push_back(0);
        if (fit != BatchFit::moved || matches.pairs.empty()) return;
        for (size_t row = 0; row < counts.size(); ++row)
          shifts_->apply(similarity, own, sample.leading_scores[row], sample.points.values_of(row));
        handicaps_.back() = handicap_of(reference, novelty, counts, sample, anchors, matches.pairs);
      });
  factors_ = comm.concatenate_rows(factors_);
  shifts_->gather(comm);
  fits_ = comm.concatenate(fits_);
  handicaps_ = comm.concatenate(handicaps_);
}

PlacedRows NewBatches::place(Counts rows, std::span<const int32_t> batches) const {
  const Similarity& similarity = reference_.head().similarity.value();
  for (size_t row = 0; row < rows.size(); ++row)
    perturb(rows[row].indices, rows.values_of(row), factors_[batches[row]].values);
  PlacedRows placed = similarity.place(Mapper(reference_.metric()).map(rows));
  for (size_t row = 0; row < rows.size(); ++row) {
    if (fits_[batches[row]] == BatchFit::moved)
      shifts_->apply(similarity, batches[row], placed.leading_scores[row], placed.points.values_of(row));
  }
  return placed;
}

}  // namespace aitch
