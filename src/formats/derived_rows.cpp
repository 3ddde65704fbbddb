#include "formats/derived_rows.hpp"

#include <cmath>
#include <map>
#include <unordered_map>

#include <fmt/core.h>

#include "core/error.hpp"
#include "formats/readers.hpp"
#include "formats/text.hpp"

namespace aitch {
namespace {

class MovedBins : public RowSource {
 public:
  MovedBins(std::unique_ptr<RowSource> source, BinMap map) : source_(std::move(source)), map_(std::move(map)) {}

  int64_t rows() const override { return source_->rows(); }
  size_t bins() const override { return map_.bins; }
  bool sparse() const override { return source_->sparse(); }
  int64_t entries() const override { return std::max(source_->entries(), sparse() ? 0 : RowSource::entries()); }
  std::string name() const override { return source_->name(); }
  std::string advice_on_negatives() const override { return source_->advice_on_negatives(); }
  Counts read(Range range) const override { return map_.apply(source_->read(range)); }
  Counts gather(std::span<const int64_t> numbers) const override { return map_.apply(source_->gather(numbers)); }

 private:
  std::unique_ptr<RowSource> source_;
  BinMap map_;
};

/// Calls `visit(part, its own rows)` for the parts that `range` touches. `ends` are the parts' running totals.
template <class Visit>
void for_each_part(const std::vector<int64_t>& ends, Range range, Visit visit) {
  for (size_t part = std::ranges::upper_bound(ends, range.first) - ends.begin(); range.size() > 0; ++part) {
    const int64_t start = part == 0 ? 0 : ends[part - 1], end = std::min(range.end, ends[part]);
    visit(part, Range{range.first - start, end - start});
    range.first = end;
  }
}

class ConcatenatedRows : public RowSource {
 public:
  explicit ConcatenatedRows(std::vector<std::unique_ptr<RowSource>> parts) : parts_(std::move(parts)) {
    for (const auto& part : parts_) {
      ends_.push_back((ends_.empty() ? 0 : ends_.back()) + part->rows());
      entries_ += part->entries();
      sparse_ = sparse_ || part->sparse();
    }
  }

  int64_t rows() const override { return ends_.back(); }
  size_t bins() const override { return parts_[0]->bins(); }
  bool sparse() const override { return sparse_; }
  int64_t entries() const override { return entries_; }
  std::string name() const override {
    return fmt::format("the {} inputs from {} on, joined", parts_.size(), parts_[0]->name());
  }

  Counts read(Range range) const override {
    Counts counts(bins(), sparse_);
    for_each_part(ends_, range,
                  [&](size_t part, Range own) { counts.append(parts_[part]->read(own).with_layout(sparse_)); });
    return counts;
  }

 private:
  std::vector<std::unique_ptr<RowSource>> parts_;
  std::vector<int64_t> ends_;
  int64_t entries_ = 0;
  bool sparse_ = false;
};

class ConcatenatedColumn : public Column {
 public:
  explicit ConcatenatedColumn(std::vector<ColumnPart> parts) : parts_(std::move(parts)) {
    for (const ColumnPart& part : parts_) ends_.push_back((ends_.empty() ? 0 : ends_.back()) + part.rows);
  }

  int64_t size() const override { return ends_.back(); }
  std::vector<std::string> read(Range range) const override {
    std::vector<std::string> texts;
    for_each_part(ends_, range, [&](size_t part, Range own) {
      if (!parts_[part].column) return texts.resize(texts.size() + own.size());
      std::ranges::move(parts_[part].column->read(own), std::back_inserter(texts));
    });
    return texts;
  }

 private:
  std::vector<ColumnPart> parts_;
  std::vector<int64_t> ends_;
};

class JoinedColumn : public Column {
 public:
  using Shared = std::shared_ptr<const Column>;
  JoinedColumn(Shared names, Shared keys, Shared values, size_t batch_rows, std::string origin)
      : names_(std::move(names)),
        keys_(std::move(keys)),
        values_(std::move(values)),
        batch_rows_(batch_rows),
        origin_(std::move(origin)) {}

  int64_t size() const override { return names_->size(); }
  size_t batch_rows() const override { return batch_rows_; }

  std::vector<std::string> read(Range range) const override {
    const std::vector<std::string> names = names_->read(range);
    std::unordered_map<std::string_view, std::string> found(names.size());
    for (const std::string& name : names) found.try_emplace(name);
    for (int64_t first = 0; first < keys_->size(); first += static_cast<int64_t>(keys_->batch_rows())) {
      const Range batch = batch_at(first, keys_->batch_rows(), keys_->size());
      const std::vector<std::string> keys = keys_->read(batch), values = values_->read(batch);
      for (size_t i = 0; i < keys.size(); ++i) {
        const auto place = found.find(keys[i]);
        if (place == found.end() || keys[i].empty() || values[i].empty()) continue;
        if (!place->second.empty() && place->second != values[i]) {
          throw InputError(fmt::format("{} gives the sample {} two labels, {} and {}; keep one", origin_,
                                       shown(keys[i]), shown(place->second), shown(values[i])));
        }
        place->second = values[i];
      }
    }
    std::vector<std::string> texts;
    texts.reserve(names.size());
    for (const std::string& name : names) texts.push_back(found[name]);
    return texts;
  }

 private:
  Shared names_, keys_, values_;
  size_t batch_rows_;
  std::string origin_;
};

class PresentLabels : public Column {
 public:
  explicit PresentLabels(std::shared_ptr<const Column> labels) : labels_(std::move(labels)) {}

  int64_t size() const override { return labels_->size(); }
  size_t batch_rows() const override { return labels_->batch_rows(); }
  std::vector<std::string> read(Range range) const override {
    std::vector<std::string> texts = labels_->read(range);
    std::ranges::replace_if(texts, is_missing_label, "");
    return texts;
  }

 private:
  std::shared_ptr<const Column> labels_;
};

/// Whether the values are all whole multiples of `unit`.
bool are_multiples(std::span<const double> values, double unit) {
  const auto is_whole = [&](double value) {
    return std::abs(value / unit - std::round(value / unit)) < std::min(0.1, 2e-3 * value / unit);
  };
  return std::ranges::all_of(values, is_whole);
}

}  // namespace

bool BinMap::is_identity() const {
  for (size_t bin = 0; bin < targets.size(); ++bin) {
    if (targets[bin] != bin) return false;
  }
  return targets.size() == bins;
}

Counts BinMap::apply(const Counts& counts) const {
  Counts moved = counts.sparse ? Counts(bins, true) : Counts::zeros(counts.size(), bins);
  std::vector<std::pair<int32_t, double>> entries;
  for (size_t i = 0; i < counts.size(); ++i) {
    const RowView<double> row = counts[i];
    entries.clear();
    for (size_t entry = 0; entry < row.size(); ++entry) {
      const int32_t target = targets[row.bin(entry)];
      if (target < 0 || row.values[entry] == 0) continue;
      if (moved.sparse) {
        entries.emplace_back(target, row.values[entry]);
      } else {
        moved.values[i * bins + target] = row.values[entry];
      }
    }
    if (!moved.sparse) continue;
    constexpr auto bin_of = &std::pair<int32_t, double>::first;
    if (!std::ranges::is_sorted(entries, {}, bin_of)) std::ranges::sort(entries, {}, bin_of);
    for (const auto& [bin, value] : entries) {
      moved.indices.push_back(bin);
      moved.values.push_back(value);
    }
    moved.offsets.push_back(static_cast<int64_t>(moved.values.size()));
  }
  return moved;
}

BinMap match_names(std::span<const std::string> from, std::span<const std::string> to) {
  std::multimap<std::string_view, int32_t> unused;  // keeps equal names in their order
  for (size_t bin = 0; bin < to.size(); ++bin) unused.emplace(to[bin], bin);
  BinMap map{std::vector<int32_t>(from.size(), -1), to.size()};
  for (size_t bin = 0; bin < from.size(); ++bin) {
    const auto place = unused.lower_bound(from[bin]);
    if (place == unused.end() || place->first != from[bin]) continue;
    map.targets[bin] = place->second;
    unused.erase(place);
  }
  return map;
}

std::unique_ptr<RowSource> with_bins_moved(std::unique_ptr<RowSource> source, BinMap map) {
  if (map.is_identity()) return source;
  return std::make_unique<MovedBins>(std::move(source), std::move(map));
}

std::unique_ptr<RowSource> concatenated(std::vector<std::unique_ptr<RowSource>> parts) {
  return std::make_unique<ConcatenatedRows>(std::move(parts));
}

std::shared_ptr<const Column> concatenated(std::vector<ColumnPart> parts) {
  if (std::ranges::none_of(parts, [](const ColumnPart& part) { return part.column != nullptr; })) return nullptr;
  return std::make_shared<ConcatenatedColumn>(std::move(parts));
}

std::shared_ptr<const Column> joined_by_name(std::shared_ptr<const Column> names, std::shared_ptr<const Column> keys,
                                             std::shared_ptr<const Column> values, size_t batch_rows,
                                             std::string origin) {
  return std::make_shared<JoinedColumn>(std::move(names), std::move(keys), std::move(values), batch_rows,
                                        std::move(origin));
}

std::shared_ptr<const Column> without_missing(std::shared_ptr<const Column> labels) {
  return labels ? std::make_shared<PresentLabels>(std::move(labels)) : nullptr;
}

// Undoing the logarithm leaves one of two traces: every row has the same total, or a row's values are whole multiples
// of its smallest. Neither counts if it was there before.
bool looks_logged(const Counts& rows) {
  std::vector<double> totals, undone_totals, values, undone;
  size_t telling_rows = 0, logged_rows = 0;
  for (size_t i = 0; i < rows.size(); ++i) {
    values.clear();
    undone.clear();
    double total = 0, undone_total = 0;
    for (const double value : rows[i].values) {
      if (!(value >= 0 && value < 20)) return false;
      if (value == 0) continue;
      total += values.emplace_back(value);
      undone_total += undone.emplace_back(std::expm1(value));
    }
    if (values.empty()) continue;
    totals.push_back(total);
    undone_totals.push_back(undone_total);
    const auto [smallest, largest] = std::ranges::minmax(values);
    if (smallest == largest) continue;
    ++telling_rows;
    logged_rows += !are_multiples(values, smallest) && !are_multiples(values, 1) &&
                   (are_multiples(undone, std::expm1(smallest)) || are_multiples(undone, 1));
  }
  const auto alike = [](const std::vector<double>& sums, double tolerance) {
    return std::ranges::max(sums) < (1 + tolerance) * std::ranges::min(sums);
  };
  if (totals.size() < 3) return false;
  return 2 * logged_rows > telling_rows || (alike(undone_totals, 0.001) && !alike(totals, 0.01));
}

}  // namespace aitch
