#include "batches/batches.hpp"

#include <numeric>

#include <fmt/core.h>

#include "kernels/random.hpp"
#include "table/formats/text.hpp"

namespace aitch {

Batches find_batches(Communicator& comm, std::span<const RowColumn> columns, const std::string& key,
                     const std::vector<bool>& used) {
  const std::vector<const RowColumn*> named = columns_named(columns, key, "`batch_key`");
  const int64_t rows = comm.sum(std::count(used.begin(), used.end(), true));
  std::string names;
  for (const RowColumn* column : named) {
    int64_t gaps = 0;
    for (size_t row = 0; row < used.size(); ++row) gaps += used[row] && !has_value(*column, row) ? 1 : 0;
    if (gaps = comm.sum(gaps); gaps > 0) {
      throw InputError(
          fmt::format("`batch_key`: {} of the {} rows have no value in the column {}; give each a batch, or choose "
                      "rows with `where`",
                      gaps, rows, shown(column->name)));
    }
    names += (names.empty() ? "" : ",") + column->name;
  }
  std::optional<Factor> factor = factor_of(comm, named, used, max_batches);
  if (!factor || (factor->levels.size() > 1 && 2 * std::ssize(factor->levels) > rows)) {
    throw InputError(fmt::format(
        "`batch_key` {} has {} values among {} rows; a batch is something that many rows share, such as a donor or a "
        "run, and there may be up to {}",
        shown(names), factor ? std::to_string(factor->levels.size()) : fmt::format("over {}", max_batches), rows,
        max_batches));
  }
  return {std::move(*factor), names};
}

BatchSamples sample_batches(const Context& context, Corpus& corpus, const Batches& batches) {
  constexpr size_t in_all = 16000, fewest = 200, most = 2000;
  const size_t each = std::clamp(in_all / batches.count(), fewest, most);
  struct Drawn {
    double lot;
    int64_t batch, row;
  };
  std::vector<Drawn> drawn;
  const Survey& survey = corpus.survey();
  const uint64_t key = random_key(context.seed, "batches.sample");
  auto content = survey.my_keys.begin();
  for (int64_t row = corpus.my_rows().first; row < corpus.my_rows().end; ++row) {
    if (std::ranges::binary_search(survey.my_empty_rows, row)) continue;
    const int32_t batch = batches.codes[row - corpus.my_rows().first];
    const double lot = row_lottery(key, static_cast<int64_t>(*content++));
    if (lot * static_cast<double>(batches.sizes[batch]) < 1.5 * static_cast<double>(each))
      drawn.push_back({lot, batch, row});
  }
  drawn = context.comm.concatenate(drawn);
  std::ranges::stable_sort(drawn, {}, &Drawn::lot);
  BatchSamples samples(batches.count());
  for (const Drawn& one : drawn) {
    if (samples[one.batch].size() < each) samples[one.batch].push_back(one.row);
  }
  return samples;
}

void for_each_sample(const Context& context, const Corpus& corpus, const BatchSamples& samples,
                     const std::function<void(int32_t, const Counts&)>& visit) {
  Communicator& comm = context.comm;
  const Range mine = comm.share(std::ssize(samples));
  for (size_t turn = 0, turns = divide_up(samples.size(), comm.size()); turn < turns; ++turn) {
    const Counts counts = sample_in_turn(comm, samples, turn, corpus.my_rows(), [&](std::span<const int64_t> rows) {
      return corpus.source().gather(rows).with_layout(true);
    });
    comm.agree([&] {
      if (turn < mine.size()) visit(static_cast<int32_t>(mine.first + turn), counts);
    });
    context.monitor.progress("fitting batches", static_cast<double>(turn), static_cast<double>(turns));
    context.checkpoint.stop_if_signalled();
  }
}

}  // namespace aitch
