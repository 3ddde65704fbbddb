#include "contrast/contrast.hpp"

#include <nlohmann/json.hpp>

#include "contrast/bin_tests.hpp"
#include "contrast/permanova.hpp"
#include "contrast/share_tests.hpp"
#include "core/hash.hpp"
#include "core/settings.hpp"
#include "metric/learn/model_stage.hpp"
#include "metric/principal_axes.hpp"

namespace aitch {
namespace {

constexpr size_t most_drawn = 400;

/// Collective.
Identity identity_of(Communicator& comm, Identity identity, Input& input, const Study& study, const GroupPools& pools,
                     const ContrastSettings& settings) {
  const Design& design = study.design;
  uint64_t sum = 0;
  for (int64_t row = input.corpus().my_rows().first; const int32_t observation : study.of_row)
    sum += mix(row++, observation);
  sum = comm.wrapping_sum(sum);
  const auto add = [&](const auto& values) { sum = digest_bytes(std::as_bytes(std::span(values)), sum).low; };
  add(design.values);
  add(design.blocks);
  for (const Design::Term& term : design.adjustments) add(term.columns.values);
  for (const std::string& name : design.level_names) add(name);
  identity.set("the command", "contrast")
      .set("--by", design.by)
      .set("--levels", settings.levels)
      .set("--unit", design.unit);
  identity.set("--within", design.within)
      .set("--adjust", settings.adjust)
      .set("the groups", pools.source + " " + pools.checksum);
  return identity.set("--permutations", settings.permutations)
      .set("--fdr", settings.fdr)
      .set("the values of the columns", fmt::format("{:016x}", sum));
}

Json describe_design(const Study& study, const GroupPools& pools) {
  const Design& design = study.design;
  Json described{{"by", design.by},         {"levels", design.level_names}, {"level_sizes", design.level_sizes()},
                 {"unit", design.unit},     {"within", design.within},      {"adjust", Json::array()},
                 {"groups", pools.source},  {"units", design.size()},       {"rows", study.rows},
                 {"lacking", study.lacking}};
  for (const Design::Term& term : design.adjustments) described["adjust"].push_back(term.name);
  return described;
}

template <class Values>
Json only(const Values& values, std::span<const int64_t> places) {
  Json some = Json::array();
  for (const int64_t place : places) some.push_back(values[place]);
  return some;
}

/// Collective. The observations that the report draws.
Json describe_drawn(const Context& context, Input& input, const Study& study, const ObservationPoints& points,
                    std::span<const int64_t> drawn) {
  const auto phase = context.monitor.phase("ordination");
  const PrincipalCoordinates coordinates = principal_coordinates(points.some(drawn), context.seed);
  std::vector<int64_t> rows;
  for (size_t row = 0; row < study.of_row.size() && !study.pools_rows(); ++row) {
    if (std::ranges::binary_search(drawn, study.of_row[row]))
      rows.push_back(input.corpus().my_rows().first + static_cast<int64_t>(row));
  }
  return {
      {"names", study.pools_rows() ? only(study.names, drawn) : Json(input.row_names(context.comm.concatenate(rows)))},
      {"values", only(study.design.values, drawn)},
      {"blocks", only(study.design.blocks, drawn)},
      {"x", coordinates.x},
      {"y", coordinates.y},
      {"variance_shares", coordinates.shares}};
}

Json describe_bins(const Input& input, const BinTests& found, const GroupPools& pools, std::span<const int64_t> drawn,
                   double fdr) {
  const auto name_of = [&](int32_t group) { return group < 0 ? "all" : pools.names[group]; };
  Json groups = Json::array(), leaders = Json::array();
  for (int32_t group = -1; group < std::ssize(pools.names); ++group) {
    const std::span<const BinTest> own(std::ranges::lower_bound(found.tests, group, {}, &BinTest::group),
                                       std::ranges::upper_bound(found.tests, group, {}, &BinTest::group));
    const auto count = [&](double sign) {
      return std::ranges::count_if(own,
                                   [&](const BinTest& test) { return test.q <= fdr && sign * test.log2_change > 0; });
    };
    Json first = Json::array();
    for (const BinTest& test : own.first(std::min<size_t>(own.size(), 5))) {
      if (test.q <= fdr) first.push_back({{"name", input.bin_name(test.bin)}, {"log2_change", test.log2_change}});
    }
    groups.push_back({{"name", name_of(group)},
                      {"testable", std::ranges::count(found.untested, group) == 0},
                      {"tested", own.size()},
                      {"higher", count(1)},
                      {"lower", count(-1)},
                      {"first", first}});
  }
  for (const auto& [test, shares] : found.leaders) {
    leaders.push_back({{"group", name_of(test.group)},
                       {"name", input.bin_name(test.bin)},
                       {"log2_change", test.log2_change},
                       {"q", test.q},
                       {"shares", only(shares, drawn)}});
  }
  return {{"groups", groups}, {"leaders", leaders}};
}

/// Collective. Adds the tables' columns, and keeps them until the commit.
class TableColumns {
 public:
  explicit TableColumns(BundleWriter& writer) : writer_(writer) {}

  template <class Line, class Field>
  void add(const std::string& name, const std::vector<Line>& lines, Field Line::*field) {
    if constexpr (std::is_same_v<Field, std::string>) {
      std::vector<std::string> names;
      std::ranges::transform(lines, std::back_inserter(names), field);
      writer_.keep_replicated_names(name, std::move(names));
    } else {
      const auto values = std::make_shared<std::vector<Field>>();
      std::ranges::transform(lines, std::back_inserter(*values), field);
      writer_.add_replicated<Field>(name, *values);
      kept_.push_back(values);
    }
  }

 private:
  BundleWriter& writer_;
  std::vector<std::shared_ptr<void>> kept_;
};

/// Collective.
Bundle run_tests(const Context& context, Input& input, const Metric& metric, const Study& study,
                 const GroupPools& pools, const ContrastSettings& settings, const Step& step) {
  const Design& design = study.design;
  std::vector<int64_t> drawn =
      sample_without_replacement(std::ssize(design), most_drawn, random_key(context.seed, "contrast.drawn"));
  std::ranges::sort(drawn);
  Json summary{{"design", describe_design(study, pools)}, {"metric", metric.name}, {"fdr", settings.fdr}};
  BundleWriter writer = step.writer("contrast tests");
  TableColumns columns(writer);
  {
    const ObservationPoints points(context, input, study, metric);
    const Permanova overall = run_permanova(context, design, points, settings.permutations);
    summary["overall"] = {{"permutations", settings.permutations},
                          {"least_p", overall.least_p},
                          {"depth", points.depth()},
                          {"spreads", overall.spreads},
                          {"p_of_spreads", overall.p_of_spreads}};
    for (const auto& [term, df, r2, f, p] : overall.terms)
      summary["overall"]["terms"].push_back({{"term", term}, {"df", df}, {"r2", r2}, {"f", f}, {"p", p}});
    summary["drawn"] = describe_drawn(context, input, study, points, drawn);
    columns.add("overall/term", overall.terms, &OverallTerm::term);
    columns.add("overall/df", overall.terms, &OverallTerm::df);
    columns.add("overall/r2", overall.terms, &OverallTerm::r2);
    columns.add("overall/f", overall.terms, &OverallTerm::f);
    columns.add("overall/p", overall.terms, &OverallTerm::p);
  }

  const Pooling pooling(context, input, pools.of_row, pools.groups.size());
  const BinTests bins = test_bins(context, input.corpus(), design, pools, pooling);
  summary["bins"] = describe_bins(input, bins, pools, drawn, settings.fdr);
  summary["are_counts"] = pooling.are_counts;
  columns.add("bins/group", bins.tests, &BinTest::group);
  columns.add("bins/bin", bins.tests, &BinTest::bin);
  columns.add("bins/log2_change", bins.tests, &BinTest::log2_change);
  columns.add("bins/p", bins.tests, &BinTest::p);
  columns.add("bins/q", bins.tests, &BinTest::q);

  const ShareTests shares =
      study.pools_rows() && pools.names.size() > 1 ? test_shares(design, pools, pooling.rows) : ShareTests();
  std::vector<double> at_levels;
  for (size_t group = 0; const auto& [name, own, change, p, q] : shares.tests) {
    summary["shares"].push_back({{"name", name},
                                 {"at_levels", own},
                                 {"log2_change", change},
                                 {"p", p},
                                 {"q", q},
                                 {"shares", only(shares.shares[group++].values, drawn)}});
    at_levels.insert(at_levels.end(), own.begin(), own.end());
  }
  if (!shares.tests.empty()) {
    writer.add_replicated<double>("shares/at_levels", at_levels, shares.tests[0].shares.size());
    columns.add("shares/log2_change", shares.tests, &ShareChange::log2_change);
    columns.add("shares/p", shares.tests, &ShareChange::p);
    columns.add("shares/q", shares.tests, &ShareChange::q);
  }
  if (!pools.names.empty()) writer.add_replicated_names("group_names", pools.names);
  if (design.has_levels()) writer.add_replicated_names("level_names", design.level_names);
  input.describe_bins(writer);
  return step.commit(writer, summary);
}

}  // namespace

Collection make_contrast(Store& store, const Histograms& rows, const ContrastSettings& settings) {
  const Context& context = store.context();
  require_between("permutations", settings.permutations, 1, 1e6);
  require_between("fdr", settings.fdr, 1e-9, 1);
  if (settings.atlas && !settings.groups.empty()) throw InputError("give `groups` or `atlas`, not both");
  ModelStage stage(context, settings.metric, {}, LearnedFor::atlas);
  if (stage.given() != nullptr) stage.given()->require_angular("a contrast");
  if (stage.components() > 0) throw InputError("a contrast takes the rows whole, and so no `components`");
  store.claim_folder("contrast");
  Input input(store, rows, {.bins = stage.expected_bins(), .with_columns = true, .joins_by_name = true});
  input.leave_out_rows(settings.min_total);
  const Study study = plan_study(context, input, settings);
  const GroupPools pools = find_groups(context, input, study, settings);

  const Step model = stage.plan(store, input);
  const Identity identity = identity_of(context.comm, stage.identity_of_rows(model), input, study, pools, settings);
  const Step tests = store.plan_part("contrast", identity, {.builds_on = &model});
  input.introduce();
  store.start(identity, {&model, &tests});
  Collection contrast{.folder = store.output().path};
  const Bundle& learned = contrast.parts.emplace("model", stage.make(input, model)).first->second;
  contrast.parts.emplace(
      "contrast", tests.kept ? *tests.kept
                             : run_tests(context, input, stage.metric(input, learned), study, pools, settings, tests));

  Json findings = contrast.part("contrast").summary();
  findings.erase("performance");
  findings["data"] = input.summary();
  findings["model"] = learned.summary();
  findings["model"].erase("performance");
  store.summarize(contrast, identity, findings);
  return contrast;
}

}  // namespace aitch
