
#include <nlohmann/json.hpp>

#include <fmt/format.h>
#include "core/hash.hpp"
#include "core/settings.hpp"
#include "index/answers.hpp"
#include "index/cluster_names.hpp"
#include "index/index_reader.hpp"
#include "index/landmarks.hpp"
#include "index/new_batches.hpp"
#include "index/steps.hpp"
#include "search/settings.hpp"
#include "simplex/mapper.hpp"
#include "table/input.hpp"
#include "table/memory_needs.hpp"

namespace aitch {
namespace {

/// What was saved, open on this rank.
struct Saved {
  /// An atlas has its clusters and its map after its index.
  explicit Saved(std::span<const Bundle> parts) : index(parts[0]), reference(parts[0], index) {
    if (parts.size() > 1) landmarks.emplace(parts[1], parts[2], Identity(index.identity));
  }

  IndexReader index;
  Reference reference;
  std::optional<AtlasLandmarks> landmarks;
  std::vector<std::string> cluster_names;
};

/// The answers of this rank's queries, as the file has them. They start as those of a query with nothing in common.
class AnswerTable {
 public:
  AnswerTable(const Saved& saved, size_t queries, size_t k, double unknown_above)
      : saved_(saved),
        k_(k),
        unknown_above_(unknown_above),
        indices_(queries * k, -1),
        distances_(queries * k, NAN),
        novelty_(queries, 1),
        confidence_(queries, 0),
        places_(2 * queries, NAN),
        labels_(queries, -1),
        clusters_(queries, -1),
        names_(saved.index.sample_names ? queries * k : 0),
        paths_(saved.landmarks ? queries : 0) {}

  void enter(size_t query, const Answer& answer, float novelty, bool has_common_bins) {
    for (size_t place = 0; place < answer.rows.size(); ++place) {
      indices_[query * k_ + place] = answer.rows[place].position;
      distances_[query * k_ + place] = answer.rows[place].distance;
      if (!names_.empty())
        names_[query * k_ + place] = saved_.index.sample_names->read_name(answer.rows[place].position);
    }
    if (!has_common_bins) return;
    ++answered_;
    novelty_[query] = novelty;
    confidence_[query] = answer.confidence;
    labels_[query] = novelty > unknown_above_ ? -1 : answer.label;
    if (!saved_.landmarks) return;
    const Landmark place = saved_.landmarks->place(answer);
    clusters_[query] = place.cluster;
    paths_[query] = saved_.landmarks->path(answer, place.cluster);
    places_[2 * query] = place.x;
    places_[2 * query + 1] = place.y;
  }

  int64_t strangers() const { return std::ssize(novelty_) - answered_; }
  int64_t novel() const {
    return std::ranges::count_if(novelty_, [&](float novelty) { return novelty > unknown_above_; });
  }
  const std::vector<int32_t>& labels() const { return labels_; }

  /// Collective.
  void add_to(BundleWriter& writer) const {
    writer.add_sharded<int64_t>("indices", indices_, k_);
    writer.add_sharded<float>("distances", distances_, k_);
    writer.add_sharded<float>("novelty", novelty_);
    if (saved_.index.sample_names) writer.add_sharded_names("neighbor_names", names_);
    if (!saved_.index.class_names.empty()) {
      writer.add_sharded<int32_t>("labels", labels_);
      writer.add_sharded<float>("confidence", confidence_);
      writer.add_replicated_names("class_names", saved_.index.class_names);
    }
    if (!saved_.landmarks) return;
    writer.add_sharded<int32_t>("clusters", clusters_);
    writer.add_sharded<float>("map", places_, 2);
    writer.add_sharded_names("paths", paths_);
    if (!saved_.cluster_names.empty()) writer.add_replicated_names("cluster_names", saved_.cluster_names);
  }

 private:
  const Saved& saved_;
  size_t k_;
  double unknown_above_;
  int64_t answered_ = 0;
  std::vector<int64_t> indices_;
  std::vector<float> distances_, novelty_, confidence_, places_;
  std::vector<int32_t> labels_, clusters_;
  std::vector<std::string> names_, paths_;
};

bool uses_any(RowView<double> row, const std::vector<bool>& bins) {
  for (size_t entry = 0; entry < row.size(); ++entry) {
    if (row.values[entry] > 0 && bins[row.bin(entry)]) return true;
  }
  return false;
}

/// Collective. The queries stream by, and each rank answers its own.
void fill_answers(const Context& context, Corpus& queries, const Saved& saved, const std::optional<NewBatches>& fitted,
                  Novelty& novelty, size_t k, AnswerTable& table) {
  const auto phase = context.monitor.phase("query");
  const Answerer answerer = saved.reference.answerer(k);
  Mapper mapper(saved.index.metric);
  Counts rows(saved.index.bins.count, queries.source().sparse());
  std::vector<size_t> waiting;
  const auto answer_waiting = [&] {
    if (waiting.empty()) return;
    std::vector<int32_t> batches;
    for (size_t i = 0; fitted && i < waiting.size(); ++i) batches.push_back(fitted->batches().codes[waiting[i]]);
    const std::vector<Answer> answers =
        answerer.answer(fitted ? fitted->place(rows, batches) : answerer.place(mapper.map(rows)));
    for (size_t i = 0; i < waiting.size(); ++i) {
      const float score = novelty.at_usual_depth(answers[i].outlier_score, depth_of(rows[i]));
      table.enter(waiting[i], answers[i], novelty.of(score - (fitted ? fitted->handicap(batches[i]) : 0)),
                  uses_any(rows[i], saved.index.head.used_bins));
    }
    rows.clear();
    waiting.clear();
  };
  queries.for_each_block([&](const Counts& block, int64_t first_row) {
    for (size_t i = 0; i < block.size(); ++i) {
      if (is_empty_row(block[i])) continue;
      rows.append(block[i]);
      waiting.push_back(first_row - queries.my_rows().first + i);
      if (waiting.size() == answerer.batch_size() || rows.bytes() > context.batch_bytes()) answer_waiting();
    }
  });
  context.comm.agree(answer_waiting);
}

/// Collective. Narrows the reference to the queries' bins if those are a panel, and says whether they are.
bool heed_panel(const Context& context, Input& queries, Reference& reference) {
  const Bins& bins = queries.dataset().bins;
  if (bins.absent.empty() || !reference.has_anchors()) return false;
  constexpr double unknown_depth = 1e4, most_depth = 1e9;
  int64_t counts = 0;
  queries.corpus().for_each_block([&](const Counts& block, int64_t) {
    for (size_t row = 0; row < block.size(); ++row) {
      const double depth = depth_of(block[row]);
      counts += std::llround(std::isinf(depth) ? unknown_depth : std::min(depth, most_depth));
    }
  });
  counts = context.comm.sum(counts);
  bool is_panel = false;
  context.comm.agree([&] {
    is_panel = reference.would_have_shown(bins.absent, static_cast<double>(counts));
    if (is_panel) reference.narrow(bins.absent, context.seed);
  });
  if (is_panel) {
    context.monitor.tell(fmt::format(
        "{} measured a panel of {} of the {} bins, so it is compared on those alone, with {} of the saved rows; "
        "`as_is` takes the others for zeros",
        bins.owner, bins.count - bins.absent.size(), bins.count, reference.head().rows));
  }
  return is_panel;
}

/// Collective. Those whose effects are to be fitted, if any.
std::optional<Batches> batches_of(const Context& context, Input& queries, const Bundle& index,
                                  const QuerySettings& settings) {
  const std::string saved_key = index.text_attribute("batch_key");
  if (settings.independent || (settings.batch_key.empty() && saved_key.empty())) return {};
  if (!index.has("anchors")) {
    throw InputError(
        fmt::format("`batch_key` needs an atlas of release 0.3 or later, which {} is not; make one with aitch atlas",
                    index.name()));
  }
  if (queries.corpus().survey().positions.total() == 0) return {};
  const std::vector<RowColumn>& columns = queries.dataset().columns;
  std::vector<bool> filled(queries.corpus().my_rows().size(), true);
  for (const int64_t row : queries.corpus().survey().my_empty_rows)
    filled[row - queries.corpus().my_rows().first] = false;
  if (!settings.batch_key.empty())
    return find_batches(context.comm, columns, settings.batch_key == "all" ? "" : settings.batch_key, filled);
  try {
    return find_batches(context.comm, columns, saved_key, filled);
  } catch (const InputError&) {  // the atlas's own key does not suit the queries
    return find_batches(context.comm, columns, queries.dataset().files > 1 ? source_heading : "", filled);
  }
}

/// Collective.
Json describe_batches(const Context& context, const NewBatches& fitted) {
  const Batches& batches = fitted.batches();
  const size_t moved = fitted.count_of(BatchFit::moved), apart = fitted.count_of(BatchFit::apart);
  context.monitor.say(batches.count() > 1
                          ? fmt::format("  {} of their {} batches by {} were fitted to the atlas{}", moved,
                                        batches.count(), batches.key,
                                        apart == 0 ? "" : fmt::format(", and {} have no rows like its own", apart))
                          : fmt::format("  As one batch, they {}",
                                        moved > 0   ? "were fitted to the atlas"
                                        : apart > 0 ? "have no rows like the atlas's, and are left as they are"
                                                    : "need no correction"));
  return {{"key", batches.key}, {"count", batches.count()}, {"corrected", moved}, {"apart", apart}};
}

/// Collective. How often the labels that were given agree with the queries' own, matched by name.
Json score_labels(const Context& context, const Dataset& queries, const IndexReader& index,
                  std::span<const int32_t> given) {
  if (!queries.has_labels() || index.class_names.empty()) return nullptr;
  std::array<int64_t, 2> right_and_all{};
  for (size_t query = 0; query < given.size(); ++query) {
    if (given[query] < 0 || queries.labels()[query] < 0) continue;
    right_and_all[0] += index.class_names[given[query]] == queries.class_names()[queries.labels()[query]] ? 1 : 0;
    ++right_and_all[1];
  }
  context.comm.sum_in_place(right_and_all);
  const auto [right, all] = right_and_all;
  context.monitor.say(fmt::format("  Of the {} that got a label and have their own, {} got the same", all, right));
  return {{"right", right}, {"rows", all}};
}

}  // namespace

Bundle answer_queries(Store& store, const Result::State& source, const Histograms& rows,
                      const QuerySettings& settings) {
  const Context& context = store.context();
  Communicator& comm = context.comm;
  require_between("k", settings.k, 1, max_neighbors);
  require_between("unknown_above", settings.unknown_above, 0, 1);
  if (settings.independent && !settings.batch_key.empty())
    throw InputError("`independent` fits no batches, so it does not go with `batch_key`");
  store.claim();
  std::vector<Bundle> parts{source.bundle("index")};
  if (source.collection)
    parts.insert(parts.end(), {source.collection->part("clusters"), source.collection->part("map")});
  for (Bundle& part : parts) part = part.gathered(comm, context.memory_bytes);
  std::optional<Saved> saved;
  comm.agree([&] {
    const auto phase = context.monitor.phase("open");
    saved.emplace(parts);
    if (source.collection) saved->cluster_names = cluster_names(*source.collection);
  });
  const IndexReader& index = saved->index;
  const size_t k = settings.k.value_or(std::min<int64_t>(static_cast<int64_t>(index.head.usual_k), index.head.rows));
  check_neighbor_count(k, index.head.rows, false);
  Input queries(store, rows,
                {.bins = &index.bins,
                 .with_columns = !settings.batch_key.empty() || index.head.shifts,
                 .may_all_be_empty = true,
                 .joins_by_name = true});
  std::optional<Batches> batches = batches_of(context, queries, parts[0], settings);
  const bool is_panel = !rows.reading.as_is && heed_panel(context, queries, saved->reference);
  const int64_t count = queries.corpus().source().rows();
  require_memory(context, {static_cast<double>(count) * (64.0 * static_cast<double>(k) + 32)}, "query");

  Identity identity = queries.identity().set("-k", k).set("--unknown-above", settings.unknown_above);
  identity.set(
      "the index",
      fmt::format("{:016x}", digest(index.identity + (saved->landmarks ? saved->landmarks->identities : "")).low));
  if (!saved->cluster_names.empty())
    identity.set("names.csv",
                 fmt::format("{:016x}", digest(fmt::format("{}", fmt::join(saved->cluster_names, "\n"))).low));
  if (batches) identity.set("--batch-key", checksum_of(comm, *batches, queries.corpus().my_rows().first));
  if (is_panel) identity.set("the panel", queries.dataset().bins.absent.size());
  const Step step = store.plan(identity);
  Novelty novelty(saved->reference);
  std::optional<NewBatches> fitted;
  if (batches) fitted.emplace(context, queries.corpus(), std::move(*batches), saved->reference, novelty);
  AnswerTable table(*saved, queries.corpus().my_rows().size(), k, settings.unknown_above);
  fill_answers(context, queries.corpus(), *saved, fitted, novelty, k, table);

  if (const int64_t strangers = comm.sum(table.strangers())) {
    context.monitor.warn(fmt::format("{} of the {} queries {} no bin in common with the saved rows, and so {} unknown",
                                     strangers, count, strangers == 1 ? "has" : "have", strangers == 1 ? "is" : "are"));
  }
  const int64_t novel = comm.sum(table.novel());
  context.monitor.say(
      fmt::format("Queries: {}, each with its {} nearest of {} saved rows", count, k, saved->reference.head().rows));
  const Json of_batches = fitted ? describe_batches(context, *fitted) : Json();
  context.monitor.say(fmt::format("  {} fit in worse than {:g}% of the saved rows do{}", novel,
                                  100 * settings.unknown_above, index.class_names.empty() ? "" : ", and got no label"));
  const Json summary{{"queries", queries.summary()},
                     {"k", k},
                     {"novel", novel},
                     {"batches", of_batches},
                     {"panel", is_panel},
                     {"labels", score_labels(context, queries.dataset(), index, table.labels())}};
  BundleWriter writer = step.writer("answers");
  table.add_to(writer);
  queries.describe_queries(writer);
  return step.commit(writer, summary);
}

}  // namespace aitch
