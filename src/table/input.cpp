#include "table/input.hpp"

#include <nlohmann/json.hpp>

#include <sys/resource.h>
#include "core/hash.hpp"
#include "core/settings.hpp"
#include "kernels/random.hpp"
#include "table/bins.hpp"
#include "table/formats/doubts.hpp"
#include "table/formats/text.hpp"
#include "table/row_choice.hpp"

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

Dataset open_rows(const Store& store, const Histograms& rows, const InputNeeds& needs) {
  require_one_of("empty_rows", rows.reading.empty_rows, {"skip", "error"});
  require_one_of("header", rows.reading.header, {"auto", "yes", "no"});
  if (needs.are_points && rows.reading.empty_rows == "error") {
    throw InputError("`empty_rows` does not apply to ordinary points, where zeros are a point too; leave it out");
  }
  const bool chooses = !rows.reading.where.empty() || !rows.reading.rows.empty();
  if (needs.are_points && chooses)
    throw InputError("`where` does not apply to ordinary points, of which none can be left empty");
  const auto phase = store.context().monitor.phase("open");
  if (rlimit files{}; (rows.paths.size() > 1 || !rows.reading.samples.empty()) &&
                      getrlimit(RLIMIT_NOFILE, &files) == 0) {  // every input stays open
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
  return open_dataset(
      store.context(), rows.paths,
      {rows.reading, "", rows.table.get(), needs.setting_prefix, store.scratch_folder(), needs.are_points,
       needs.with_columns || chooses, needs.joins_by_name, needs.streams_names && !chooses},
      needs.bins);
}

}  // namespace

Input::Input(const Store& store, const Histograms& rows, const InputNeeds& needs)
    : context_(store.context()), reading_(rows.reading), dataset_(open_rows(store, rows, needs)) {
  const EmptyRows rule = reading_.empty_rows == "error" ? EmptyRows::error
                         : needs.may_all_be_empty       ? EmptyRows::allow
                                                        : EmptyRows::skip;
  corpus_ = std::make_unique<Corpus>(context_, *dataset_.source, rule, dataset_.are_points);
  if (needs.streams_names) corpus_->forgo_samples();
  if (!reading_.where.empty() || !reading_.rows.empty()) apply_where();
}

void Input::apply_where() {
  Communicator& comm = context_.comm;
  chosen_ = choose_rows(comm, dataset_, *corpus_, reading_.where);
  if (!reading_.rows.empty()) choose_listed_rows(comm, dataset_, reading_.rows, chosen_);
  const int64_t first_row = corpus_->my_rows().first, rows = dataset_.source->rows();
  unchosen_ = comm.sum(std::count(chosen_.begin(), chosen_.end(), false));
  if (unchosen_ == rows) throw InputError(fmt::format("{}: no row meets all of `where`", dataset_.source->name()));
  context_.monitor.tell(fmt::format("{} of the {} rows {}", rows - unchosen_, rows,
                                    reading_.rows.empty() ? "meet `where`" : "are chosen"));
  uint64_t checksum = 0;
  for (size_t row = 0; row < chosen_.size(); ++row) checksum += chosen_[row] ? mix(first_row + row) : 0;
  edits_.set("the rows that --where chooses", fmt::format("{} {:016x}", rows - unchosen_, comm.wrapping_sum(checksum)));
  edit_rows([chosen = chosen_, first_row](int64_t row, auto /*bins*/, std::span<double> values) {
    if (!chosen[row - first_row]) std::ranges::fill(values, 0);
  });
}

std::unique_ptr<Input> Input::open_queries(const Store& store, Histograms queries) const {
  if (!queries.given()) return nullptr;
  ReadSettings& own = queries.reading;
  own.align_bins |= reading_.align_bins;
  own.as_is |= reading_.as_is;
  own.as_counts |= reading_.as_counts;
  if (own.text.empty()) own.text = reading_.text;
  if (own.collapse.empty()) own.collapse = reading_.collapse;
  if (own.keep_bins.empty()) own.keep_bins = reading_.keep_bins;
  if (own.drop_bins.empty()) own.drop_bins = reading_.drop_bins;
  if (own.empty_rows == "skip") own.empty_rows = reading_.empty_rows;
  return std::make_unique<Input>(
      store, queries,
      InputNeeds{.bins = &dataset_.bins, .are_points = dataset_.are_points, .setting_prefix = "query_"});
}

void Input::introduce() const {
  const Communicator& comm = context_.comm;
  context_.monitor.say(fmt::format("Data: {}, {} rows of {} bins, on {} {}{}", dataset_.source->name(),
                                   dataset_.source->rows(), dataset_.source->bins(), comm.size(),
                                   comm.ranks_in_process() == comm.size() ? "thread" : "rank",
                                   comm.size() == 1 ? "" : "s"));
}

void Input::edit_rows(RowEdit edit) {
  fingerprint();
  dataset_.source = with_rows_edited(std::move(dataset_.source), std::move(edit));
  corpus_ = std::make_unique<Corpus>(context_, *dataset_.source, EmptyRows::blanked);
}

void Input::leave_out_rows(std::optional<double> min_total) {
  require_between("min_total", min_total, 0, 1e300);
  std::vector<int64_t> first(std::min<int64_t>(dataset_.source->rows(), 100));
  std::iota(first.begin(), first.end(), 0);
  screening_ = screen_rows(context_, *corpus_, dataset_.bins, min_total, are_cell_barcodes(row_names(first)));
  for (size_t row = 0; row < chosen_.size(); ++row) {
    if (!chosen_[row]) screening_.verdicts[row] = LeftOut::unchosen;
  }
  const Screening& found = screening_;
  if (found.shallow + found.alone == 0) return;
  const std::string finding = left_out_finding(found.shallow, found.min_total, found.alone);
  if (found.shallow + found.alone == corpus_->survey().positions.total()) {
    throw InputError(fmt::format("{}: no row remains, as {}; lower `min_total`, which keeps all at 0",
                                 dataset_.source->name(), finding));
  }
  context_.monitor.note(fmt::format("{}: {}", dataset_.source->name(), finding));
  edits_.set("the number of rows left out", found.shallow + found.alone);
  edit_rows([verdicts = found.verdicts, first_row = corpus_->my_rows().first](int64_t row, auto /*bins*/,
                                                                              std::span<double> values) {
    if (verdicts[row - first_row] != LeftOut::no) std::ranges::fill(values, 0);
  });
}

std::vector<bool> Input::kept_rows() const {
  std::vector<bool> kept;
  for (const LeftOut verdict : screening_.verdicts) kept.push_back(verdict == LeftOut::no);
  return kept;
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
  if (context_.comm.any(most > most_counts))
    throw InputError(fmt::format("`rarefy` takes rows of up to {:g} counts", most_counts));
  const auto depth = static_cast<int64_t>(-context_.comm.max_real(-least));
  context_.monitor.tell(fmt::format(
      "every row is thinned to {} counts, the least that one has; `min_total` leaves out the shallowest", depth));
  edits_.set("--rarefy", depth);
  edit_rows([depth, key = random_key(context_.seed, "rarefy")](int64_t row, auto /*bins*/, std::span<double> values) {
    thin_counts(values, depth, RandomStream(key, row));
  });
}

std::string Input::fingerprint() {
  if (!fingerprint_.empty()) return fingerprint_;
  return fingerprint_ = fmt::format("{} x {} {:016x}", dataset_.source->rows(), dataset_.source->bins(),
                                    corpus_->survey().fingerprint);
}

Identity Input::identity() {
  Identity identity = Identity(edits_).set("the data", fingerprint()).set("--seed", context_.seed);
  if (!dataset_.has_sample_names && dataset_.bins.names.empty()) return identity;
  const uint64_t samples = context_.comm.wrapping_sum(checksum(dataset_.sample_names, corpus_->my_rows().first));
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
             ? fmt::format("{:016x}", context_.comm.wrapping_sum(sum) + checksum(dataset_.class_names()))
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

void Input::describe_bins(BundleWriter& writer) const { add_bins(writer, dataset_.bins); }

void Input::describe_rows(BundleWriter& writer) {
  if (dataset_.has_sample_names) writer.add_sharded_names("sample_names", dataset_.sample_names);
  describe_bins(writer);
  writer.add_sharded<int64_t>("empty_rows", corpus_->survey().my_empty_rows);
}

void Input::describe_queries(BundleWriter& writer) {
  if (dataset_.has_sample_names) writer.add_sharded_names("query_names", dataset_.sample_names);
  writer.add_sharded<int64_t>("empty_queries", corpus_->survey().my_empty_rows);
}

std::string Input::bin_name(size_t bin) const {
  const Bins& bins = dataset_.bins;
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
  for (Message& theirs : context_.comm.all_gather(std::move(mine))) {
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
          {"empty_rows",
           source.rows() - corpus_->survey().positions.total() - screening_.shallow - screening_.alone - unchosen_},
          {"left_out",
           {{"too_few_counts", screening_.shallow},
            {"min_total", screening_.min_total},
            {"no_bin_in_common", screening_.alone},
            {"not_chosen", unchosen_}}},
          {"classes", dataset_.class_names().size()}};
}

}  // namespace aitch
