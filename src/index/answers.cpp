#include "index/answers.hpp"

#include <numeric>

#include "index/candidates.hpp"
#include "scores/vote.hpp"

namespace aitch {
namespace {

constexpr float copy_angle = 1e-4F;  // a row given in another layout may differ in its last bit, and round otherwise

struct Match {
  float distance;
  const Entry* entry;

  bool operator<(const Match& other) const {
    return std::pair(distance, entry->rows[0].row) < std::pair(other.distance, other.entry->rows[0].row);
  }
};

/// As an atlas saves them.
Points rounded(const Points& points) {
  const Codes codes = quantize(points);
  Points result(points.bins, points.sparse);
  for (size_t row = 0; row < points.size(); ++row) {
    append_unrounded({codes.rows[row].values.first(points[row].size()), points[row].indices, points.sparse}, result);
  }
  return result;
}

/// The mean distance of the first few.
float outlier_score_among(std::vector<Match>& matches) {
  std::sort(matches.begin(), matches.end());
  const size_t count = std::min(fitting_neighbors, matches.size());
  float sum = 0;
  for (const Match& match : std::span(matches).first(count)) sum += match.distance;
  return sum / static_cast<float>(count);
}

/// Turns angles between points into the atlas's distances, in order, and returns the query's outlier score.
float rank_as_in_atlas(const Similarity& similarity, const PointTerms& terms, std::vector<Match>& matches) {
  const Match nearest = *std::min_element(matches.begin(), matches.end());
  for (Match& match : matches) {
    const double chord = 2 * std::sin(match.distance / 2);
    match.distance = similarity.dissimilarity(chord * chord, terms, match.entry->facts.terms);
  }
  const float outlier_score = outlier_score_among(matches);
  const Entry* same = nearest.distance <= copy_angle ? nearest.entry : nullptr;
  const float hubness = same != nullptr ? same->facts.hubness : 1 - outlier_score;
  for (Match& match : matches) {
    match.distance = match.entry == same ? 0 : hub_corrected(match.distance, hubness, match.entry->facts.hubness);
  }
  std::sort(matches.begin(), matches.end());
  return outlier_score;
}

Answer answer_from(std::span<const Match> matches, size_t k) {
  Answer answer;
  std::vector<std::pair<Neighbor, int64_t>> rows;
  const size_t wanted = std::max(k, scoring_neighbors);
  for (const Match& match : matches) {
    if (answer.entries.size() < fitting_neighbors)
      answer.entries.emplace_back(match.distance, match.entry->rows[0].row);
    if (rows.size() >= wanted && match.distance > rows.back().first.distance) continue;
    for (const SavedRow& copy : std::span(match.entry->rows).first(std::min(wanted, match.entry->rows.size()))) {
      rows.push_back({{match.distance, copy.row}, copy.label});
    }
  }
  std::ranges::sort(rows, std::less(), &std::pair<Neighbor, int64_t>::first);
  std::vector<int64_t> votes;
  for (const auto& [row, label] : rows) {
    if (answer.rows.size() < k) answer.rows.push_back(row);
    if (label >= 0 && votes.size() < scoring_neighbors) votes.push_back(label);
  }
  answer.label = majority_label<int64_t>(votes);
  if (!votes.empty())
    answer.confidence = static_cast<float>(std::ranges::count(votes, answer.label)) / static_cast<float>(votes.size());
  return answer;
}

}  // namespace

Answerer::Answerer(const IndexHead& head, const EntryStore& store, size_t k) : head_(head), store_(store), k_(k) {
  if (head.plan && k <= head.k) router_.emplace(head.plan->centres);
}

size_t Answerer::batch_size() const {
  constexpr size_t most_queries = 1024, most_candidates = size_t{1} << 17;
  return std::min(most_queries, divide_up(most_candidates, router_ ? head_.plan->shortlist : k_));
}

PlacedRows Answerer::place(const Points& queries) const {
  return head_.similarity ? head_.similarity->place(queries) : PlacedRows{queries.with_layout(head_.sparse)};
}

std::vector<Answer> Answerer::answer(const PlacedRows& queries, std::span<const int64_t> own_rows) const {
  const Points points = head_.similarity ? rounded(queries.points) : queries.points;
  std::vector<std::pair<int64_t, size_t>> visits;
  const auto candidates =
      find_candidates(head_, router_ ? &*router_ : nullptr, store_, points, std::max(k_, fitting_neighbors));
  for (size_t query = 0; query < points.size(); ++query) {
    for (const int64_t entry : candidates[query]) visits.emplace_back(entry, query);
  }
  std::ranges::sort(visits);

  std::vector<std::vector<Match>> matches(points.size());
  std::vector<Entry> entries;
  entries.reserve(visits.size());  // matches point into it
  Points point(head_.point_bins, head_.sparse);
  for (size_t i = 0; i < visits.size(); ++i) {
    const auto [entry, query] = visits[i];
    if (i == 0 || entry != visits[i - 1].first) {
      point.clear();
      store_.read({entry, entry + 1}, point, entries);
    }
    if (!own_rows.empty() && std::ranges::count(entries.back().rows, own_rows[query], &SavedRow::row) > 0) continue;
    matches[query].push_back({distance(head_.distance, points[query], point[0], point.bins), &entries.back()});
  }

  std::vector<Answer> answers;
  for (size_t query = 0; query < points.size(); ++query) {
    const float outlier_score = head_.similarity
                                    ? rank_as_in_atlas(*head_.similarity, queries.terms[query], matches[query])
                                    : outlier_score_among(matches[query]);
    answers.push_back(answer_from(matches[query], k_));
    answers.back().outlier_score = outlier_score;
  }
  return answers;
}

}  // namespace aitch
