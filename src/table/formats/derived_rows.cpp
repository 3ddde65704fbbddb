#include "table/formats/derived_rows.hpp"

#include <map>
#include <numeric>

#include <fmt/core.h>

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
  std::vector<int64_t> rank_cuts() const override { return source_->rank_cuts(); }
  Counts read(Range range) const override { return map_.apply(source_->read(range)); }
  Counts gather(std::span<const int64_t> numbers) const override { return map_.apply(source_->gather(numbers)); }

 private:
  std::unique_ptr<RowSource> source_;
  BinMap map_;
};

class EditedRows : public RowSource {
 public:
  EditedRows(std::shared_ptr<const RowSource> source, RowEdit edit)
      : source_(std::move(source)), edit_(std::move(edit)) {}

  int64_t rows() const override { return source_->rows(); }
  size_t bins() const override { return source_->bins(); }
  bool sparse() const override { return source_->sparse(); }
  int64_t entries() const override { return source_->entries(); }
  std::string name() const override { return source_->name(); }
  std::string advice_on_negatives() const override { return source_->advice_on_negatives(); }
  std::vector<int64_t> rank_cuts() const override { return source_->rank_cuts(); }
  Counts read(Range range) const override {
    return edited(source_->read(range), [&](size_t i) { return range.first + static_cast<int64_t>(i); });
  }
  Counts gather(std::span<const int64_t> numbers) const override {
    return edited(source_->gather(numbers), [&](size_t i) { return numbers[i]; });
  }

 private:
  template <class NumberOf>
  Counts edited(Counts counts, NumberOf number_of) const {
    for (size_t i = 0; i < counts.size(); ++i) edit_(number_of(i), counts[i].indices, counts.values_of(i));
    if (counts.sparse && std::ranges::count(counts.values, 0.0) > 0) return canonical(counts);
    return counts;
  }

  std::shared_ptr<const RowSource> source_;
  RowEdit edit_;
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
    for_each_part(ends_, range, [&](size_t part, Range own) {
      Counts rows = parts_[part]->read(own);
      if (rows.sparse != sparse_) rows = rows.with_layout(sparse_);
      counts.empty() ? void(counts = std::move(rows)) : counts.append(rows);
    });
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
        moved.values[i * bins + target] += row.values[entry];
      }
    }
    if (!moved.sparse) continue;
    constexpr auto bin_of = &std::pair<int32_t, double>::first;
    if (!std::ranges::is_sorted(entries, {}, bin_of)) std::ranges::sort(entries, {}, bin_of);
    for (const auto& [bin, value] : entries) {
      if (std::ssize(moved.indices) > moved.offsets.back() && moved.indices.back() == bin) {
        moved.values.back() += value;
        continue;
      }
      moved.indices.push_back(bin);
      moved.values.push_back(value);
    }
    moved.offsets.push_back(static_cast<int64_t>(moved.values.size()));
  }
  return moved;
}

BinMap match_names(std::span<const std::string> from, std::span<const std::string> to) {
  BinMap map{std::vector<int32_t>(from.size(), -1), to.size()};
  if (std::ranges::equal(from, to)) {  // as in most studies of many files
    std::iota(map.targets.begin(), map.targets.end(), 0);
    return map;
  }
  std::multimap<std::string_view, int32_t> unused;  // keeps equal names in their order
  for (size_t bin = 0; bin < to.size(); ++bin) unused.emplace(to[bin], bin);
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

std::unique_ptr<RowSource> with_rows_edited(std::shared_ptr<const RowSource> source, RowEdit edit) {
  return std::make_unique<EditedRows>(std::move(source), std::move(edit));
}

}  // namespace aitch
