#include "atlas/shown_bins.hpp"

#include <nlohmann/json.hpp>

#include "atlas/map_sample.hpp"

namespace aitch {
namespace {

constexpr size_t bytes_for_bins = 3'400'000, bytes_beside_levels = 30, bytes_for_other_names = 400'000,
                 longest_step = 255;

/// Returns the share of a row for which 255 stands.
float as_bytes(PointView levels, std::vector<uint8_t>& bytes) {
  std::vector<float> held(levels.values.begin(), levels.values.end());
  if (held.empty()) held.push_back(1);
  const auto top = held.begin() + std::ssize(held) * 99 / 100;
  std::ranges::nth_element(held, top);
  bytes.clear();
  for (const float level : levels.values)
    bytes.push_back(static_cast<uint8_t>(std::clamp(UINT8_MAX * level / *top + 0.5F, 1.0F, 255.0F)));
  return *top * *top;
}

void append_in_full(std::span<const int32_t> rows, std::span<const uint8_t> levels, size_t count,
                    std::vector<uint8_t>& bytes) {
  const size_t first = bytes.size();
  bytes.resize(first + count);
  for (size_t i = 0; i < rows.size(); ++i) bytes[first + rows[i]] = levels[i];
}

void append_shortest(std::span<const int32_t> rows, std::span<const uint8_t> levels, size_t count,
                     std::vector<uint8_t>& bytes) {
  const size_t first = bytes.size();
  for (size_t i = 0, at = 0; i < rows.size(); at = rows[i++]) {
    for (; rows[i] - at > longest_step; at += longest_step) bytes.insert(bytes.end(), {longest_step, 0});
    bytes.insert(bytes.end(), {static_cast<uint8_t>(rows[i] - at), levels[i]});
  }
  if (bytes.size() - first < count) return;
  bytes.resize(first);
  append_in_full(rows, levels, count, bytes);
}

}  // namespace

std::vector<int64_t> choose_shown_bins(Corpus& corpus, std::vector<int64_t> plotted, std::span<const int64_t> wished,
                                       std::span<const int64_t> ranked, size_t sampled_rows) {
  const CorpusStatistics& statistics = corpus.survey().statistics;
  const std::vector<int64_t>& holders = statistics.rows_using_bin;
  const auto rows = static_cast<double>(sampled_rows);
  std::vector<bool> taken(holders.size());
  for (const int64_t bin : plotted) taken[bin] = true;
  double spent = 0;
  const auto offer = [&](int64_t bin, double budget) {
    if (bin < 0 || taken[bin]) return;
    const double held = rows * static_cast<double>(holders[bin]) / static_cast<double>(statistics.filled_rows);
    const double cost = bytes_beside_levels + std::min(rows, 2 * held + 2 * rows / longest_step);
    if (spent + cost > budget) return;
    spent += cost;
    taken[bin] = true;
    plotted.push_back(bin);
  };
  for (const int64_t bin : wished) offer(bin, INFINITY);
  for (const int64_t bin : ranked) offer(bin, 0.7 * bytes_for_bins);
  // A bin that hardly any row on the map holds shows nothing, so those come last.
  constexpr double fewest_shown = 3;
  std::vector<uint32_t> others = numbers_in({0, std::ssize(holders)});
  std::erase_if(others, [&](uint32_t bin) { return holders[bin] == 0; });
  std::ranges::stable_sort(others, {}, [&](uint32_t bin) {
    return std::pair(
        static_cast<double>(holders[bin]) * rows < fewest_shown * static_cast<double>(statistics.filled_rows),
        holders[bin]);
  });
  for (const uint32_t bin : others) offer(bin, bytes_for_bins);
  return plotted;
}

void add_shown_bins(Communicator& comm, Input& input, std::span<const int64_t> bins, const Points& levels,
                    Json& markers, Json& view) {
  std::vector<uint8_t> bytes, of_held;
  std::vector<float> top_shares;
  std::vector<uint32_t> lengths;
  for (size_t i = 0, place = comm.share(std::ssize(bins)).first; i < levels.size(); ++i, ++place) {
    const size_t before = bytes.size();
    top_shares.push_back(as_bytes(levels[i], of_held));
    (place < markers.size() ? append_in_full : append_shortest)(levels[i].indices, of_held, levels.bins, bytes);
    lengths.push_back(static_cast<uint32_t>(bytes.size() - before));
  }
  bytes = comm.concatenate(bytes);
  top_shares = comm.concatenate(top_shares);
  lengths = comm.concatenate(lengths);

  std::span<const std::byte> rest = std::as_bytes(std::span(bytes));
  std::vector<uint32_t> numbers, ends;
  Json names = Json::array();
  for (size_t place = 0; place < bins.size(); ++place) {
    if (place < markers.size()) {
      markers[place].update({{"top_share", top_shares[place]}, {"levels", as_base64(rest.first(lengths[place]))}});
      rest = rest.subspan(lengths[place]);
      continue;
    }
    numbers.push_back(static_cast<uint32_t>(bins[place]));
    names.push_back(cut_to(input.bin_name(bins[place])));
    ends.push_back((ends.empty() ? 0 : ends.back()) + lengths[place]);
  }
  top_shares.erase(top_shares.begin(), top_shares.begin() + std::ssize(markers));
  view["bins"] = {{"places", as_base64(numbers)},
                  {"names", std::move(names)},
                  {"top_shares", as_base64(top_shares)},
                  {"ends", as_base64(ends)},
                  {"levels", as_base64(rest)}};

  std::vector<int64_t> left = input.corpus().survey().statistics.rows_using_bin;
  for (const int64_t bin : bins) left[bin] = 0;
  Json& others = view["bins"]["others"] = Json::array();
  size_t spent = 0;
  for (size_t bin = 0; bin < left.size() && spent <= bytes_for_other_names; ++bin) {
    if (left[bin] > 0)
      spent += 3 + others.emplace_back(cut_to(input.bin_name(bin))).get_ref<const std::string&>().size();
  }
  view["bins"]["all_named"] = spent <= bytes_for_other_names;
}

}  // namespace aitch
