#include "atlas/annotations_step.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "atlas/steps.hpp"
#include "atlas/view.hpp"
#include "kernels/random.hpp"
#include "scores/scoring.hpp"
#include "store/bundle.hpp"
#include "table/columns.hpp"
#include "table/formats/record_reader.hpp"
#include "table/formats/text.hpp"
#include "table/hdf5_columns.hpp"

namespace aitch {
namespace {

constexpr size_t witness_rows = 32;  // by whose counts `export --into` knows the data again

/// Annotations follow the labels, which decide nothing, so any atlas may replace those of another.
Identity annotations_identity() { return Identity().set("the command", "atlas"); }

/// Collective.
AtlasRows read_atlas_rows(const Context& context, Input& input, const RowTree& tree, const Collection& atlas,
                          const Metric& metric, const ReportWishes& wishes, Json summary) {
  const std::vector<int32_t>& assignments = tree.assignments();
  AtlasRows rows{
      .tree = tree, .clusters = assignments, .quality = input.screening().quality, .metric = metric, .wishes = wishes};
  context.comm.agree([&] {
    const Bundle &map = atlas.part("map"), &clusters = atlas.part("clusters");
    rows.places = map.read<float>("X", input.corpus().my_rows());
    require_whole(rows.places.size() == 2 * assignments.size(), map);
    rows.alternatives = clusters.read<int32_t>("alternatives", input.corpus().my_rows());
    const int64_t count = std::ssize(summary["clusters"]);
    require_whole(count > 0 && rows.alternatives.size() == assignments.size() * summary["tried"].size() &&
                      std::ranges::all_of(assignments, [&](int32_t cluster) { return cluster < count; }),
                  clusters);
    const Bundle& markers = atlas.part("markers");
    std::vector<int64_t> bins = markers.read<int64_t>("bins");
    if (markers.has("against_siblings"))
      std::ranges::copy(markers.read<int64_t>("against_siblings/bins"), std::back_inserter(bins));
    for (size_t rank = 0, each = markers.shape("bins").back(); rank < each; ++rank) {
      for (size_t place = rank; place < bins.size(); place += each) rows.ranked_markers.push_back(bins[place]);
    }
    require_whole(std::ranges::all_of(bins, [&](int64_t bin) { return bin < std::ssize(metric.alpha); }), markers);
  });
  return rows;
}

Identity rows_identity(Input& input) { return input.identity().only({"the data", "the names' checksum"}); }

/// What an earlier atlas of the same rows was given from elsewhere.
struct EarlierColumns {
  std::vector<NamedColumn> metadata;
  NamedColumn labels;
  bool labels_were_named = false;
};

EarlierColumns find_earlier_columns(const Bundle& file, const std::optional<Bundle>& index, const Identity& rows) {
  std::vector<NamedColumn> columns = stored_columns(hdf5::File(file.name()));
  std::vector<double> roles = file.number_attribute("roles", "columns");
  Identity theirs(file.text_attribute("rows"));
  EarlierColumns earlier{.labels_were_named = file.text_attribute("labels") == "named"};
  if (theirs.text().empty() &&
      index) {  // before release 0.3, only the index said that there were labels, which came first

    theirs = Identity(index->text_attribute("identity")).only({"the data", "the names' checksum"});
    const bool labelled =
        !columns.empty() && index->has("class_names") && columns[0].heading.order == index->read_names("class_names");
    roles.assign(columns.size(), static_cast<double>(RowColumn::Role::own));
    if (labelled) roles[0] = static_cast<double>(RowColumn::Role::labels);
  }
  if (!rows.difference_from(theirs).empty()) return {};
  for (size_t place = 0; place < std::min(columns.size(), roles.size()); ++place) {
    const auto role = static_cast<RowColumn::Role>(roles[place]);
    if (role == RowColumn::Role::labels) earlier.labels = columns[place];
    if (role == RowColumn::Role::metadata) earlier.metadata.push_back(columns[place]);
  }
  return earlier;
}

/// Collective. They are kept for queries and exports, but a report shows only what its own command names.
void keep_earlier_columns(const Store& store, Input& input, bool has_metadata) {
  const Context& context = store.context();
  const std::optional<Bundle> annotations = store.earlier_part("annotations"), index = store.earlier_part("index");
  if (!annotations) return;

  Dataset& dataset = input.dataset();
  const Identity rows = rows_identity(input);
  std::optional<ColumnBuilder> labels;
  std::vector<ColumnBuilder> metadata;
  try {
    context.comm.agree([&] {
      EarlierColumns earlier = find_earlier_columns(*annotations, index, rows);
      earlier.labels.heading.keep_unused = true;
      const bool outranked = dataset.labels_were_named || (dataset.has_labels() && !earlier.labels_were_named);
      if (earlier.labels.values && !outranked) labels.emplace(earlier.labels, dataset.my_rows);
      if (has_metadata) return;
      for (const NamedColumn& column : earlier.metadata) metadata.emplace_back(column, dataset.my_rows);
    });
  } catch (const InputError&) {
    if (store.output().force) return;
    throw;
  }
  const auto place = [&](const RowColumn& column) {
    return std::ranges::find(dataset.columns, column.name, &RowColumn::name);
  };
  if (labels) {
    RowColumn kept = std::move(*labels).finish_as_labels(QuietContext(context), {});
    context.monitor.tell(fmt::format("the labels {} of the earlier atlas are kept", shown(kept.name)));
    kept.shown = place(kept) != dataset.columns.end() && place(kept)->shown;
    if (dataset.has_labels()) dataset.columns[0].role = RowColumn::Role::own;
    if (place(kept) != dataset.columns.end()) dataset.columns.erase(place(kept));
    dataset.columns.insert(dataset.columns.begin(), std::move(kept));
    dataset.labels_were_named = true;
  }
  for (ColumnBuilder& builder : metadata) {
    RowColumn kept = std::move(builder).finish(QuietContext(context));
    kept.role = RowColumn::Role::metadata;
    if (place(kept) == dataset.columns.end()) dataset.columns.push_back(std::move(kept));
  }
}

/// Leaves a value as it would be after writing and parsing, which mend bytes that are not UTF-8 and numbers that are
/// not finite.
void make_as_parsed(Json& value) {
  if (value.is_structured()) {
    for (Json& part : value) make_as_parsed(part);
  } else if (value.is_string()) {
    const auto is_ascii = [](unsigned char byte) { return byte < 128; };
    if (!std::ranges::all_of(value.get_ref<const std::string&>(), is_ascii)) value = Json::parse(to_text(value));
  } else if (value.is_number_float() && !std::isfinite(value.get<double>())) {
    value = nullptr;
  }
}

}  // namespace

Json score_against_labels(const Context& context, Input& input, const Bundle& graph,
                          std::span<const int32_t> assignments) {
  if (!input.dataset().has_labels()) return nullptr;
  const auto phase = context.monitor.phase("score");
  Communicator& comm = context.comm;
  NeighborLists lists;
  comm.agree([&] {
    lists = NeighborLists(assignments.size(), graph.shape("indices").back());
    const std::vector<int64_t> indices = graph.read<int64_t>("indices", input.corpus().my_rows());
    require_whole(indices.size() == lists.entries().size() &&
                      std::ranges::all_of(indices, [&](int64_t row) { return row < input.corpus().source().rows(); }),
                  graph);
    std::ranges::transform(indices, lists.entries().begin(), [](int64_t row) { return Neighbor(0, row); });
  });
  std::vector<int32_t> labels = input.dataset().columns[0].codes;
  for (size_t row = 0; row < labels.size(); ++row) labels[row] = assignments[row] < 0 ? -1 : labels[row];
  const Estimate accuracy =
      estimate_mean(comm, vote_outcomes(comm, lists, input.corpus().row_owners(), labels, labels));
  const ClusterScores scores = score_clusters(comm, labels, assignments);
  return {{"accuracy", {{"mean", accuracy.mean}, {"error", accuracy.error}, {"rows", accuracy.count}}},
          {"ari", scores.ari},
          {"nmi", scores.nmi}};
}

Step plan_annotations(Store& store, Input& input, bool has_metadata, std::span<const std::string> show) {
  Step step = store.plan_part("annotations", annotations_identity(), {.serves = [](const Bundle&) { return false; }});
  keep_earlier_columns(store, input, has_metadata);
  std::vector<RowColumn>& columns = input.dataset().columns;
  std::vector<std::string> names;
  names.reserve(columns.size());
  for (const RowColumn& column : columns) names.push_back(column.name);
  mark_shown(show, names, [&](size_t place) { columns[place].shown = true; });
  return step;
}

ReportWishes wishes_of(const Input& input, const AtlasSettings& settings) {
  constexpr size_t most_bins = 50;
  const Bins& bins = input.dataset().bins;
  if (settings.excerpts && bins.text.empty())
    throw InputError("`excerpts` are of raw texts, and these rows are counts");
  ReportWishes wishes{.excerpts = settings.excerpts};
  std::vector<std::string> names(settings.show_bins.empty() ? 0 : bins.count);
  for (size_t bin = 0; bin < names.size(); ++bin) names[bin] = input.bin_name(bin);
  for (const std::string& list : settings.show_bins) {
    for (const std::string& name : std::ranges::count(names, list) > 0 ? std::vector{list} : split_at_commas(list)) {
      size_t bin = find_heading(names, name);
      for (const std::vector<std::string>* others : {&bins.names, &bins.descriptions, &bins.ids}) {
        if (bin == bins.count && !others->empty()) bin = find_heading(*others, name);
      }
      if (bin == bins.count)
        throw InputError(
            fmt::format("`show_bins`: there is no bin {}; their names are like {}", shown(name), shown(names, 3)));
      wishes.bins.push_back(static_cast<int64_t>(bin));
    }
  }
  if (wishes.bins.size() > most_bins) throw InputError(fmt::format("`show_bins` takes up to {} bins", most_bins));
  return wishes;
}

void annotate_atlas(const Context& context, Input& input, const RowTree& tree, const Metric& metric,
                    const ReportWishes& wishes, const Step& step, Collection& atlas, Json& findings) {
  const auto phase = context.monitor.phase("describe");
  Json view;
  describe_atlas(context, input, read_atlas_rows(context, input, tree, atlas, metric, wishes, findings["clusters"]),
                 findings, view);
  atlas.view_text = to_text(view);
  make_as_parsed(view);
  atlas.view = std::make_shared<const Json>(std::move(view));

  const Screening& screening = input.screening();
  const Sample witnesses = input.corpus().sample(witness_rows, random_key(0, "atlas.witnesses"));
  const Counts counts = witnesses.counts.with_layout(true);
  BundleWriter writer = step.writer("atlas annotations");
  writer.attribute("rows", rows_identity(input).text());
  writer.attribute("labels", input.dataset().labels_were_named ? "named" : "found");
  writer.add_sharded<double>("totals", screening.totals);
  writer.add_sharded<uint8_t>("left_out",
                              {reinterpret_cast<const uint8_t*>(screening.verdicts.data()), screening.verdicts.size()});
  writer.add_replicated<int64_t>("witnesses/rows", witnesses.row_numbers);
  writer.add_replicated<double>("witnesses/data", counts.values);
  writer.add_replicated<int32_t>("witnesses/indices", counts.indices);
  writer.add_replicated<int64_t>("witnesses/indptr", counts.offsets);
  add_columns(writer, input.dataset().columns);
  writer.commit();
  atlas.parts.emplace("annotations", writer.result());
}

}  // namespace aitch
