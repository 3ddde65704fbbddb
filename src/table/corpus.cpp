#include "table/corpus.hpp"

#include <cmath>
#include <limits>
#include <numeric>

#include <fmt/core.h>

#include <bit>
#include <unordered_map>
#include "kernels/elementwise.hpp"
#include "kernels/random.hpp"
#include "parallel/order.hpp"
#include "simplex/mapper.hpp"

namespace aitch {
namespace {

constexpr size_t blocks_between_agreements = 1024;

/// A hash of a row's first non-zeros, to three digits of their shares. Neither its layout nor its scale changes it.
uint64_t content_key(RowView<double> row) {
  constexpr int hashed = 64, dropped_bits = 42;
  constexpr double odd_scale = 0.7390851332;  // keeps simple fractions off the edges between rounded values
  const double scale = odd_scale / kernels::maximum(row.values);
  uint64_t key = 0;
  for (size_t entry = 0, left = hashed; entry < row.size() && left > 0; ++entry) {
    if (row.values[entry] == 0) continue;
    key +=
        mix(row.bin(entry) << (64 - dropped_bits) ^ std::bit_cast<uint64_t>(row.values[entry] * scale) >> dropped_bits);
    --left;
  }
  return key;
}

}  // namespace

Partition row_owners_of(const RowSource& source, const Communicator& comm) {
  return source.rank_cuts().empty() ? Partition::even(source.rows(), comm.size()) : Partition(source.rank_cuts());
}

void stream_rows(const Context& context, const RowSource& source, std::string_view task,
                 const std::function<void(const Counts&, int64_t)>& visit) {
  const Partition owners = row_owners_of(source, context.comm);
  const Range mine = owners.of(context.comm.rank());
  const size_t stretch = source.block_rows() * blocks_between_agreements;
  for (size_t start = 0, most = owners.largest(); start < most; start += stretch) {
    context.comm.agree([&] {
      source.scan(batch_at(mine.first + start, stretch, mine.end), [&](const Counts& block, int64_t first_row) {
        visit(block, first_row);
        context.monitor.progress(task, static_cast<double>(first_row - mine.first), static_cast<double>(mine.size()));
      });
    });
    context.checkpoint.stop_if_signalled();
  }
}

/// Validates one rank's rows and gathers its part of the survey.
class Corpus::Surveyor {
 public:
  Surveyor(const RowSource& source, bool keeps_keys) : source_(source), keeps_keys_(keeps_keys) {
    found.statistics.rows_using_bin.resize(source.bins());
    found.statistics.smallest_positive = std::numeric_limits<double>::infinity();
  }

  void add(const Counts& block, int64_t first_row) {
    CorpusStatistics& statistics = found.statistics;
    for (size_t i = 0; i < block.size(); ++i) {
      const RowView<double> row = block[i];
      const int64_t number = first_row + static_cast<int64_t>(i);
      const auto summary =
          kernels::summarize(row.values, row.sparse ? std::span<int64_t>() : statistics.rows_using_bin);
      if (!summary.valid) refuse(row, number);
      for (const int32_t bin : row.indices) ++statistics.rows_using_bin[bin];
      if (std::isinf(summary.smallest_positive)) {
        found.my_empty_rows.push_back(number);
      } else if (keeps_keys_) {
        found.my_keys.push_back(content_key(row));
      }
      statistics.smallest_positive = std::min(statistics.smallest_positive, summary.smallest_positive);
      statistics.whole_counts = statistics.whole_counts && summary.whole;
      found.largest_value = std::max(found.largest_value, summary.largest);
      found.fingerprint += digest(row, number).low;
    }
    found.stored_values += static_cast<int64_t>(block.values.size());
  }

  void add_points(const Counts& block, int64_t first_row) {
    for (size_t i = 0; i < block.size(); ++i) {
      const RowView<double> row = block[i];
      const int64_t number = first_row + static_cast<int64_t>(i);
      for (size_t entry = 0; entry < row.size(); ++entry) {
        if (std::isfinite(row.values[entry])) continue;
        throw InputError(fmt::format("{}: row {}, column {} holds {}; a point needs a finite number in each column",
                                     source_.name(), number, row.bin(entry), row.values[entry]));
      }
      found.fingerprint += digest(row, number).low;
      found.my_keys.push_back(mix(number));
    }
    found.stored_values += static_cast<int64_t>(block.values.size());
  }

  Survey found;

 private:
  [[noreturn]] void refuse(RowView<double> row, int64_t number) const {
    size_t entry = 0;
    while (row.values[entry] >= 0 && std::isfinite(row.values[entry])) ++entry;
    const double value = row.values[entry];
    const char* cause = std::isnan(value) ? "NaN" : std::isinf(value) ? "an infinite value" : "a negative value";
    const std::string advice = value < 0 ? source_.advice_on_negatives() : "";
    throw InputError(fmt::format(
        "{}: row {}, bin {} holds {} ({}). Histograms are finite and not negative: give raw counts or shares, not "
        "scaled or centred values.{}{}{}",
        source_.name(), number, row.bin(entry), cause, value, advice.empty() ? "" : " ", advice,
        value < 0 ? " For ordinary points, kernel and classify take `embed` normals." : ""));
  }

  const RowSource& source_;
  bool keeps_keys_;
};

Corpus::Corpus(const Context& context, const RowSource& source, EmptyRows empty_rows, bool are_points)
    : context_(context),
      source_(source),
      empty_rows_(empty_rows),
      are_points_(are_points),
      row_owners_(row_owners_of(source, context.comm)) {
  const size_t fewest_bins = are_points ? 1 : 2;
  if (source.rows() < 1 || source.bins() < fewest_bins || source.bins() > max_bins) {
    throw InputError(fmt::format("{} has {} rows and {} bins; aitch needs at least 1 row, and from {} to {} bins",
                                 source.name(), source.rows(), source.bins(), fewest_bins, max_bins));
  }
}

void Corpus::for_each_block(const std::function<void(const Counts&, int64_t)>& visit) {
  const auto phase = context_.monitor.phase("read");
  const WorkScope own(context_.comm, Work::own);
  std::optional<Surveyor> surveyor;
  if (!survey_) surveyor.emplace(source_, keeps_keys_);
  stream_rows(context_, source_, "reading", [&](const Counts& block, int64_t first_row) {
    if (surveyor) are_points_ ? surveyor->add_points(block, first_row) : surveyor->add(block, first_row);
    visit(block, first_row);
  });
  if (surveyor) finish_survey(*surveyor);
}

void Corpus::finish_survey(Surveyor& surveyor) {
  Communicator& comm = context_.comm;
  Survey& all = surveyor.found;
  all.positions = comm.partition(my_rows().size() - all.my_empty_rows.size());
  all.statistics.filled_rows = all.positions.total();
  comm.sum_in_place(all.statistics.rows_using_bin);
  all.statistics.smallest_positive = -comm.max_real(-all.statistics.smallest_positive);
  all.statistics.whole_counts = !comm.any(!all.statistics.whole_counts);
  all.stored_values = comm.sum(all.stored_values);
  all.largest_value = comm.max_real(all.largest_value);
  all.fingerprint = mix(comm.wrapping_sum(all.fingerprint), source_.bins());

  if (const int64_t empty = source_.rows() - all.positions.total(); empty > 0 && empty_rows_ != EmptyRows::blanked) {
    const int64_t first = comm.min(all.my_empty_rows.empty() ? source_.rows() : all.my_empty_rows[0]);
    const std::string finding = fmt::format("{}: {} of {} rows {} all zeros, the first being row {}", source_.name(),
                                            empty, source_.rows(), empty == 1 ? "is" : "are", first);
    if (empty == source_.rows() && empty_rows_ != EmptyRows::allow)
      throw InputError(finding + "; there is nothing to work on");
    if (empty_rows_ == EmptyRows::error) throw InputError(finding + "; remove them, or use `empty_rows` skip");
    context_.monitor.warn(finding + "; empty rows are skipped, and the others keep their numbers");
  }
  survey_ = std::move(all);
}

const Survey& Corpus::survey() {
  if (!survey_) for_each_block([](const Counts&, int64_t) {});
  return *survey_;
}

Shard Corpus::load(const Metric& metric) {
  Mapper mapper(metric);
  Points points = mapper.make_points(source_.bins(), source_.sparse());
  points.reserve(room_in_rows() * (points.sparse ? 2 * (source_.entries() / source_.rows() + 1) : points.bins));
  Shard shard = load_into(points, mapper, [] {});
  shard.distance = metric.distance;
  shard.points = std::move(points);
  shard.is_signed = metric.projection.has_value();
  return shard;
}

Shard Corpus::load(const Metric& metric, size_t width, const std::function<Points(const Points&)>& reduced) {
  constexpr size_t batch_rows = 1024;
  Mapper mapper(metric);
  Points batch = mapper.make_points(source_.bins(), source_.sparse()), points(width, false);
  points.reserve(room_in_rows() * width);
  const auto reduce = [&](size_t least_rows) {
    if (batch.size() < least_rows) return;
    points.append(reduced(batch));
    batch.clear();
  };
  Shard shard = load_into(batch, mapper, [&] { reduce(batch.bytes() > context_.batch_bytes() ? 1 : batch_rows); });
  reduce(1);
  shard.points = std::move(points);
  return shard;
}

Shard Corpus::load_into(Points& points, Mapper& mapper, const std::function<void()>& after_block) {
  Shard shard;
  shard.row_numbers.reserve(my_rows().size());
  for_each_block([&](const Counts& block, int64_t first_row) {
    for (size_t i = 0; i < block.size(); ++i) {
      const double total = kernels::sum(block[i].values);
      if (total == 0) continue;
      mapper.append(block[i], points);
      shard.log_totals.push_back(static_cast<float>(std::log(std::min(total, 1e308))));
      shard.row_numbers.push_back(first_row + static_cast<int64_t>(i));
    }
    after_block();
  });
  shard.positions = survey().positions;
  shard.mine = shard.positions.of(context_.comm.rank());
  return shard;
}

Sample Corpus::sample(size_t count, uint64_t key) {
  Sample drawn{sample_rows(count, key)};
  drawn.counts = replicate(drawn.row_numbers);
  return drawn;
}

std::vector<int64_t> Corpus::sample_rows(size_t count, uint64_t key) {
  const Survey& found = survey();
  if (!places_) places_ = places_in_order(context_.comm, found.my_keys);
  std::unordered_map<int64_t, size_t> turns;
  for (const int64_t place : sample_without_replacement(found.positions.total(), count, key))
    turns.emplace(place, turns.size());
  std::vector<int64_t> numbers(turns.size());
  auto empty = found.my_empty_rows.begin();
  for (int64_t row = my_rows().first; const int64_t place : *places_) {
    for (; empty != found.my_empty_rows.end() && *empty == row; ++empty) ++row;
    if (const auto turn = turns.find(place); turn != turns.end()) numbers[turn->second] = row;
    ++row;
  }
  context_.comm.sum_in_place(numbers);
  return numbers;
}

Counts Corpus::replicate(std::span<const int64_t> row_numbers) {
  const auto phase = context_.monitor.phase("read");
  const WorkScope repeated(context_.comm, Work::repeated);
  std::vector<int64_t> ascending(row_numbers.begin(), row_numbers.end());
  std::ranges::sort(ascending);
  const std::span mine(std::ranges::lower_bound(ascending, my_rows().first),
                       std::ranges::lower_bound(ascending, my_rows().end));
  Counts counts;
  context_.comm.agree([&] {
    const WorkScope own(context_.comm, Work::own);
    counts = source_.gather(mine);
  });
  Communicator& comm = context_.comm;
  if (comm.size() == 1 && std::ranges::is_sorted(row_numbers)) return counts;
  std::vector<size_t> order;
  order.reserve(row_numbers.size());
  for (const int64_t row : row_numbers) order.push_back(std::ranges::lower_bound(ascending, row) - ascending.begin());
  if (comm.size() == 1) return counts.take(order);
  // Counts nearly always fit floats, and then travel in half the bytes.
  Points narrow(counts.bins, counts.sparse);
  narrow.values.resize(counts.values.size());
  if (comm.any(!kernels::convert(counts.values, narrow.values))) return comm.concatenate_rows(counts).take(order);
  narrow.indices.swap(counts.indices);
  narrow.offsets.swap(counts.offsets);
  narrow = comm.concatenate_rows(narrow);
  counts = Counts(narrow.bins, narrow.sparse);
  counts.reserve(narrow.values.size());
  for (const size_t row : order) kernels::convert(narrow[row].values, counts.append_like(narrow[row]));
  return counts;
}

}  // namespace aitch
