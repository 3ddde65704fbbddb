#include "api/input.hpp"

#include <nlohmann/json.hpp>

#include "core/hash.hpp"
#include "core/settings.hpp"
#include "formats/doubts.hpp"
#include "formats/text.hpp"
#include "io/bins.hpp"
#include "kernels/random.hpp"
#include "report/findings.hpp"

namespace aitch {
namespace {

/// The last rank of a taxonomy that is more than a prefix such as "s__". Any other description comes back whole.
std::string_view finest_rank(std::string_view description) {
  while (true) {
    const size_t cut = description.rfind(';');
    const std::string_view rank = trimmed(description.substr(cut + 1));
    if (cut == std::string_view::npos || !(rank.empty() || rank.ends_with("__"))) return rank;
    description = description.substr(0, cut);
  }
}

/// Those of the parts of a list add up to that of the whole.
uint64_t checksum(std::span<const std::string> names, int64_t first = 0) {
  uint64_t sum = 0;
  for (const std::string& name : names) sum += mix(first++, digest(name).low);
  return sum;
}

Dataset open_beside(Job& job, DatasetOptions options, const std::string& output, const ExpectedBins* expected) {
  const auto phase = job.monitor().phase("open");
  options.scratch_folder = folder_of(output);
  return open_dataset(job.context(), options, expected);
}

}  // namespace

EmptyRows InputSettings::empty_row_rule() const {
  require_one_of("empty_rows", empty_rows, {"skip", "error"});
  return empty_rows == "error" ? EmptyRows::error : may_all_be_empty ? EmptyRows::allow : EmptyRows::skip;
}

InputSettings InputSettings::sharing(const InputSettings& corpus) const {
  InputSettings queries = *this;
  queries.dataset.align_bins = corpus.dataset.align_bins;
  queries.dataset.keep_bins = corpus.dataset.keep_bins;
  queries.dataset.drop_bins = corpus.dataset.drop_bins;
  queries.dataset.as_is = corpus.dataset.as_is;
  queries.dataset.as_counts = corpus.dataset.as_counts;
  queries.dataset.are_points = corpus.dataset.are_points;
  queries.dataset.setting_prefix = "query_";
  queries.empty_rows = corpus.empty_rows;
  return queries;
}

Input::Input(Job& job, const InputSettings& options, const std::string& output, const ExpectedBins* expected)
    : job_(job),
      dataset_(open_beside(job, options.dataset, output, expected)),
      corpus_(
          std::make_unique<Corpus>(job.context(), *dataset_.source, options.empty_row_rule(), dataset_.are_points)) {}

Input::Input(Job& job, Dataset dataset)
    : job_(job),
      dataset_(std::move(dataset)),
      corpus_(std::make_unique<Corpus>(job.context(), *dataset_.source, EmptyRows::skip, dataset_.are_points)) {}

void Input::edit_rows(RowEdit edit) {
  fingerprint();
  dataset_.source = with_rows_edited(std::move(dataset_.source), std::move(edit));
  corpus_ = std::make_unique<Corpus>(job_.context(), *dataset_.source, EmptyRows::blanked);
}

void Input::leave_out_rows(std::optional<double> min_total) {
  require_between("min_total", min_total, 0, 1e300);
  std::vector<int64_t> first(std::min<int64_t>(dataset_.source->rows(), 100));
  std::iota(first.begin(), first.end(), 0);
  screening_ = screen_rows(job_.context(), *corpus_, min_total, are_cell_barcodes(row_names(first)));
  const Screening& found = screening_;
  if (found.shallow + found.alone == 0) return;
  const std::string finding = report::left_out_finding(found.shallow, found.min_total, found.alone);
  if (found.shallow + found.alone == corpus_->survey().positions.total()) {
    throw InputError(fmt::format("{}: no row remains, as {}; lower `min_total`, which keeps all at 0",
                                 dataset_.source->name(), finding));
  }
  job_.monitor().note(fmt::format("{}: {}", dataset_.source->name(), finding));
  edits_.set("the number of rows left out", found.shallow + found.alone);
  edit_rows([verdicts = found.verdicts, first_row = corpus_->my_rows().first](int64_t row, std::span<double> values) {
    if (verdicts[row - first_row] != LeftOut::no) std::ranges::fill(values, 0);
  });
}

void Input::rarefy() {
  if (!corpus_->survey().statistics.whole_counts) {
    throw InputError(fmt::format("`rarefy` draws from whole counts, and {} has fractions", dataset_.source->name()));
  }
  constexpr double most_counts = 1e10;  // each is drawn by itself
  double least = INFINITY, most = 0;
  for (size_t row = 0; row < screening_.totals.size(); ++row) {
    if (screening_.verdicts[row] == LeftOut::no) least = std::min(least, screening_.totals[row]);
    most = std::max(most, screening_.totals[row]);
  }
  if (job_.comm().any(most > most_counts))
    throw InputError(fmt::format("`rarefy` takes rows of up to {:g} counts", most_counts));
  const auto depth = static_cast<int64_t>(-job_.comm().max_real(-least));
  job_.monitor().tell(fmt::format(
      "every row is thinned to {} counts, the least that one has; `min_total` leaves out the shallowest", depth));
  edits_.set("--rarefy", depth);
  edit_rows([depth, key = random_key(job_.context().seed, "rarefy")](int64_t row, std::span<double> values) {
    thin_counts(values, depth, RandomStream(key, row));
  });
}

std::string Input::fingerprint() {
  if (!fingerprint_.empty()) return fingerprint_;
  return fingerprint_ = fmt::format("{} x {} {:016x}", dataset_.source->rows(), dataset_.source->bins(),
                                    corpus_->survey().fingerprint);
}

Identity Input::identity() {
  Identity identity = Identity(edits_).set("the data", fingerprint()).set("--seed", job_.context().seed);
  if (!dataset_.has_sample_names && dataset_.bins.names.empty()) return identity;
  const uint64_t samples = job_.comm().wrapping_sum(checksum(dataset_.sample_names, corpus_->my_rows().first));
  const auto with = [&](std::span<const std::string> descriptions) {
    return fmt::format("{:016x}", mix(samples, mix(checksum(dataset_.bins.names), checksum(descriptions))));
  };
  // Release 0.2 did not read the symbols of AnnData's genes.
  return identity.set("the names' checksum", with(dataset_.bins.descriptions))
      .formerly("the names' checksum", with({}));
}

std::string Input::labels_fingerprint() {
  uint64_t sum = 0;
  for (size_t i = 0; i < dataset_.labels().size(); ++i) sum += mix(corpus_->my_rows().first + i, dataset_.labels()[i]);
  return dataset_.has_labels()
             ? fmt::format("{:016x}", job_.comm().wrapping_sum(sum) + checksum(dataset_.class_names()))
             : "";
}

std::vector<int32_t> Input::filled_labels() {
  const std::vector<int64_t>& empty = corpus_->survey().my_empty_rows;
  std::vector<int32_t> labels;
  for (size_t i = 0; i < dataset_.labels().size(); ++i) {
    const int64_t row = corpus_->my_rows().first + static_cast<int64_t>(i);
    if (!std::ranges::binary_search(empty, row)) labels.push_back(dataset_.labels()[i]);
  }
  return labels;
}

void Input::describe_bins(ResultWriter& writer) const { add_bins(writer, dataset_.bins); }

void Input::describe_rows(ResultWriter& writer) {
  if (dataset_.has_sample_names) writer.add_sharded_names("sample_names", dataset_.sample_names);
  describe_bins(writer);
  writer.add_sharded<int64_t>("empty_rows", corpus_->survey().my_empty_rows);
}

void Input::describe_queries(ResultWriter& writer) {
  if (dataset_.has_sample_names) writer.add_sharded_names("query_names", dataset_.sample_names);
  writer.add_sharded<int64_t>("empty_queries", corpus_->survey().my_empty_rows);
}

std::string Input::bin_name(size_t bin) const {
  const ExpectedBins& bins = dataset_.bins;
  if (bins.names.empty()) return fmt::format("bin {}", bin);
  const std::string_view detail = bins.descriptions.empty() ? std::string_view() : finest_rank(bins.descriptions[bin]);
  if (!detail.empty() && is_gene_id(bins.names[bin])) return std::string(detail);
  return detail.empty() || detail == bins.names[bin] ? bins.names[bin]
                                                     : fmt::format("{} ({})", bins.names[bin], detail);
}

std::vector<std::string> Input::row_names(std::span<const int64_t> rows) {
  std::vector<std::string> names;
  Message mine;
  for (const int64_t row : rows) {
    if (dataset_.has_sample_names && corpus_->my_rows().contains(row)) {
      mine.put(names.size());
      mine.put_array(dataset_.sample_names[row - corpus_->my_rows().first]);
    }
    names.push_back(fmt::format("row {}", row));
  }
  for (Message& theirs : job_.comm().all_gather(std::move(mine))) {
    while (theirs.has_more()) {
      const auto place = theirs.take<size_t>();
      names[place] = theirs.take_text();
    }
  }
  return names;
}

Json Input::summary() {
  const RowSource& source = *dataset_.source;
  return {{"name", source.name()},
          {"rows", source.rows()},
          {"bins", source.bins()},
          {"sparse", source.sparse()},
          {"empty_rows", source.rows() - corpus_->survey().positions.total() - screening_.shallow - screening_.alone},
          {"left_out",
           {{"too_few_counts", screening_.shallow},
            {"min_total", screening_.min_total},
            {"no_bin_in_common", screening_.alone}}},
          {"classes", dataset_.class_names().size()}};
}

}  // namespace aitch
