
#include <nlohmann/json.hpp>

#include <fmt/format.h>
#include "core/hash.hpp"
#include "core/settings.hpp"
#include "index/answers.hpp"
#include "index/cluster_names.hpp"
#include "index/index_reader.hpp"
#include "index/row_tree.hpp"
#include "index/steps.hpp"
#include "search/settings.hpp"
#include "simplex/mapper.hpp"
#include "table/input.hpp"
#include "table/memory_needs.hpp"

namespace aitch {
namespace {

/// The clusters and the map that lie beside an atlas's index.
class AtlasLandmarks {
 public:
  AtlasLandmarks(const Bundle& clusters, const Bundle& map, const Identity& of_index) {
    const auto open = [&](const Bundle& reader, const char* dataset, std::optional<RawDataset>& opened) {
      const Identity identity(reader.text_attribute("identity"));
      const std::string difference =
          Identity(identity).erase("--clusters").erase("--resolution").difference_from(of_index);
      if (!difference.empty()) {
        throw InputError(fmt::format("{} is not of the same atlas as its index ({}); run the atlas again",
                                     reader.name(), difference));
      }
      opened.emplace(reader, dataset);
      if (&opened != &levels_) identities += identity.text();
    };
    open(clusters, "assignments", clusters_);
    open(map, "X", places_);
    paths_ = RowTree(clusters, {}).paths();
    open(clusters, paths_.size() > 1 ? "levels" : "assignments", levels_);
  }

  std::string identities;

  Landmark place(const Answer& answer) const {
    std::vector<Landmark> nearest;
    for (const Neighbor& row : answer.entries) {
      int32_t cluster = 0;
      std::array<float, 2> place{};
      clusters_->read(row.position, std::span(&cluster, 1));
      places_->read<float>(row.position, place);
      nearest.push_back({row.distance, cluster, place[0], place[1]});
    }
    return place_among(nearest);
  }

  /// The query's place in the tree, by the same vote among its nearest rows in this `cluster`.
  std::string path(const Answer& answer, int32_t cluster) const {
    std::vector<Landmark> nearest;
    std::vector<int32_t> levels(paths_.size());
    for (const Neighbor& row : answer.entries) {
      int32_t theirs = 0;
      clusters_->read(row.position, std::span(&theirs, 1));
      levels_->read<int32_t>(row.position, levels);
      if (theirs == cluster) nearest.push_back({row.distance, levels.back(), 0, 0});
    }
    return paths_.back().at(place_among(nearest).cluster);
  }

 private:
  std::optional<RawDataset> clusters_, levels_, places_;
  std::vector<std::vector<std::string>> paths_;
};

/// What was saved, open on this rank.
struct Saved {
  /// An atlas has its clusters and its map after its index.
  explicit Saved(std::span<const Bundle> parts) : index(parts[0]) {
    if (parts.size() > 1) landmarks.emplace(parts[1], parts[2], Identity(index.identity));
  }

  IndexReader index;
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

  void enter(size_t query, const Answer& answer, bool has_common_bins) {
    for (size_t place = 0; place < answer.rows.size(); ++place) {
      indices_[query * k_ + place] = answer.rows[place].position;
      distances_[query * k_ + place] = answer.rows[place].distance;
      if (!names_.empty())
        names_[query * k_ + place] = saved_.index.sample_names->read_name(answer.rows[place].position);
    }
    if (!has_common_bins) return;
    ++answered_;
    novelty_[query] = answer.novelty;
    confidence_[query] = answer.confidence;
    labels_[query] = answer.novelty > unknown_above_ ? -1 : answer.label;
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
void fill_answers(const Context& context, Corpus& queries, const IndexReader& index, size_t k, AnswerTable& table) {
  const auto phase = context.monitor.phase("query");
  const Answerer answerer(index.head, index, k);
  Mapper mapper(index.metric);
  Points batch = mapper.make_points(index.bins.count, queries.source().sparse());
  std::vector<std::pair<size_t, bool>> waiting;  // a query, and whether it has a bin in common
  const auto answer_batch = [&] {
    if (waiting.empty()) return;
    const std::vector<Answer> answers = answerer.answer(batch);
    for (size_t i = 0; i < waiting.size(); ++i) table.enter(waiting[i].first, answers[i], waiting[i].second);
    batch.clear();
    waiting.clear();
  };
  queries.for_each_block([&](const Counts& block, int64_t first_row) {
    for (size_t i = 0; i < block.size(); ++i) {
      if (is_empty_row(block[i])) continue;
      mapper.append(block[i], batch);
      waiting.emplace_back(first_row - queries.my_rows().first + i, uses_any(block[i], index.head.used_bins));
      if (waiting.size() == answerer.batch_size() || batch.bytes() > context.batch_bytes()) answer_batch();
    }
  });
  context.comm.agree(answer_batch);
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
  Input queries(store, rows, {.bins = &index.bins, .may_all_be_empty = true});
  const int64_t count = queries.corpus().source().rows();
  require_memory(context, {static_cast<double>(count) * (64.0 * static_cast<double>(k) + 32)}, "query");

  Identity identity = queries.identity().set("-k", k).set("--unknown-above", settings.unknown_above);
  identity.set(
      "the index",
      fmt::format("{:016x}", digest(index.identity + (saved->landmarks ? saved->landmarks->identities : "")).low));
  if (!saved->cluster_names.empty())
    identity.set("names.csv",
                 fmt::format("{:016x}", digest(fmt::format("{}", fmt::join(saved->cluster_names, "\n"))).low));
  const Step step = store.plan(identity);
  AnswerTable table(*saved, queries.corpus().my_rows().size(), k, settings.unknown_above);
  fill_answers(context, queries.corpus(), index, k, table);

  if (const int64_t strangers = comm.sum(table.strangers())) {
    context.monitor.warn(fmt::format("{} of the {} queries {} no bin in common with the saved rows, and so {} unknown",
                                     strangers, count, strangers == 1 ? "has" : "have", strangers == 1 ? "is" : "are"));
  }
  const int64_t novel = comm.sum(table.novel());
  context.monitor.say(fmt::format("Queries: {}, each with its {} nearest of {} saved rows", count, k, index.head.rows));
  context.monitor.say(fmt::format("  {} fit in worse than {:g}% of the saved rows do{}", novel,
                                  100 * settings.unknown_above, index.class_names.empty() ? "" : ", and got no label"));
  const Json summary{{"queries", queries.summary()},
                     {"k", k},
                     {"novel", novel},
                     {"labels", score_labels(context, queries.dataset(), index, table.labels())}};
  BundleWriter writer = step.writer("answers");
  table.add_to(writer);
  queries.describe_queries(writer);
  return step.commit(writer, summary);
}

}  // namespace aitch
