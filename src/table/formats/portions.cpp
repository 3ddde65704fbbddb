#include "table/formats/portions.hpp"

#include "core/error.hpp"

namespace aitch {
namespace {

using Holds = PortionFacts::Holds;

bool decimal_marks_agree(std::span<const Contents> portions) {
  char mark = 0;
  bool is_sure = false;
  for (const Contents& one : portions) {
    if (one.portion.decimal_mark == 0) continue;
    if (mark != 0 && mark != one.portion.decimal_mark) return false;
    mark = one.portion.decimal_mark;
    is_sure = is_sure || one.portion.mark_is_sure;
  }
  return mark == 0 || is_sure;
}

}  // namespace

void require_whole_file(Portion portion) {
  if (portion.count > 1) throw InputError("the file cannot be read in portions");
}

std::optional<Contents> join_portions(std::span<const Contents> portions) {
  Contents whole = portions[0];
  const Holds holds = whole.portion.holds;
  for (const Contents& next : portions.subspan(1)) {
    whole.nonzeros += next.nonzeros;
    whole.portion.entries_read += next.portion.entries_read;
    if (holds == Holds::rows) whole.rows += next.rows;
    if (holds != Holds::bins) continue;
    whole.bins += next.bins;
    std::ranges::copy(next.bin_names.names, std::back_inserter(whole.bin_names.names));
    std::ranges::copy(next.bin_names.descriptions, std::back_inserter(whole.bin_names.descriptions));
  }
  if (whole.portion.entries_read != whole.portion.entries_listed || !decimal_marks_agree(portions) ||
      whole.rows > max_rows || whole.bins > max_bins)
    return {};
  if (holds != Holds::entries) whole.sparse = is_mostly_zeros(whole);
  return whole;
}

void join_rows(const Spools& spools, std::span<const Contents> portions, Range rows, size_t batch_bytes,
               Spool& joined) {
  struct Part {
    std::unique_ptr<RowSource> source;
    Range rows;
    int32_t first_bin;
    Counts batch;
    int64_t batch_start = 0;
  };
  std::vector<Part> parts;
  size_t bins = 0, per_row = 1;
  for (const Contents& one : portions) {
    parts.push_back({spooled_rows({spools[parts.size()]}, {one.bins, true, one.nonzeros}, {}), one.portion.rows,
                     static_cast<int32_t>(bins)});
    if (one.portion.holds == Holds::bins) bins += one.bins;
    per_row += one.nonzeros / std::max<int64_t>(one.rows, 1);
  }
  std::vector<int32_t> indices;
  std::vector<double> values;
  std::vector<std::pair<int32_t, double>> entries;
  for (size_t first = rows.first, step = divide_up(batch_bytes / 32, per_row); first < rows.end; first += step) {
    const Range batch = batch_at(first, step, rows.end);
    for (Part& part : parts) {
      part.batch_start = std::clamp(batch.first, part.rows.first, part.rows.end);
      part.batch = part.source->read({part.batch_start - part.rows.first,
                                      std::clamp(batch.end, part.rows.first, part.rows.end) - part.rows.first});
    }
    for (int64_t row = batch.first; row < batch.end; ++row) {
      entries.clear();
      for (const Part& part : parts) {
        const RowView<double> held = part.rows.contains(row) ? part.batch[row - part.batch_start] : RowView<double>();
        for (size_t i = 0; i < held.size(); ++i) entries.emplace_back(part.first_bin + held.indices[i], held.values[i]);
      }
      if (!std::ranges::is_sorted(entries)) std::ranges::sort(entries);
      indices.clear();
      values.clear();
      for (const auto& [bin, value] : entries) {
        // Their sum could round otherwise than in the file's order.
        if (!indices.empty() && indices.back() == bin) throw InputError("an entry is in two portions");
        indices.push_back(bin);
        values.push_back(value);
      }
      joined.add_row({values, indices, true});
    }
  }
  joined.finish(static_cast<int64_t>(rows.size()));
}

}  // namespace aitch
