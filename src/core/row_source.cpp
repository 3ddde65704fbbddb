#include "core/row_source.hpp"

namespace aitch {

Counts canonical(const Counts& raw) {
  Counts clean(raw.bins, true);
  clean.reserve(raw.values.size());
  std::vector<std::pair<int32_t, double>> entries;
  for (size_t row = 0; row < raw.size(); ++row) {
    entries.clear();
    for (size_t i = 0; i < raw[row].size(); ++i) entries.emplace_back(raw[row].indices[i], raw[row].values[i]);
    std::ranges::stable_sort(entries, {}, &std::pair<int32_t, double>::first);
    for (size_t i = 0; i < entries.size(); ++i) {
      if (i + 1 < entries.size() && entries[i + 1].first == entries[i].first) {
        entries[i + 1].second += entries[i].second;
      } else if (entries[i].second != 0) {
        clean.indices.push_back(entries[i].first);
        clean.values.push_back(entries[i].second);
      }
    }
    clean.offsets.push_back(static_cast<int64_t>(clean.values.size()));
  }
  return clean;
}

}  // namespace aitch
