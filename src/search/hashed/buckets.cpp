#include "search/hashed/buckets.hpp"

#include <numeric>

namespace aitch {

void Buckets::add(uint32_t bucket, const Codes& codes, Range members, int64_t first_id) {
  if (panels_.empty()) first_bucket_ = bucket;
  first_panel_.resize(bucket - first_bucket_ + 2, panels_.size());
  const size_t step = Panel::ideal_columns(codes.rows.sparse);
  for (size_t done = 0; done < members.size(); done += step) {
    panels_.emplace_back(codes, batch_at(members.first + done, step, members.end));
    first_ids_.push_back(first_id + static_cast<int64_t>(done));
  }
  first_panel_.back() = panels_.size();
}

size_t Buckets::scan(const Codes& queries, std::span<const Visit> visits, Shortlists& shortlists) const {
  const size_t count = first_panel_.size() - 1;
  const auto held = [&](const Visit& visit) { return visit.bucket - first_bucket_ < count; };
  std::vector<size_t> starts(count + 2);
  for (const Visit& visit : visits) {
    if (held(visit)) ++starts[visit.bucket - first_bucket_ + 2];
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  Buffer<uint32_t> visitors(starts.back());
  for (const Visit& visit : visits) {
    if (held(visit)) visitors[starts[visit.bucket - first_bucket_ + 1]++] = visit.query;
  }

  Buffer<int32_t> gaps;
  size_t taken = 0;
  for (size_t bucket = 0; bucket < count; ++bucket) {
    for (size_t number = first_panel_[bucket]; number < first_panel_[bucket + 1]; ++number) {
      const Panel& panel = panels_[number];
      for (size_t first = starts[bucket]; first < starts[bucket + 1]; first += Panel::max_queries) {
        const std::span<const uint32_t> tile(&visitors[first],
                                             std::min(Panel::max_queries, starts[bucket + 1] - first));
        panel.gaps(queries, tile, gaps);
        shortlists.add_tile(tile, gaps.data(), panel.stride(), panel.size(), first_ids_[number]);
        taken += tile.size() * panel.size();
      }
    }
  }
  return taken;
}

}  // namespace aitch
