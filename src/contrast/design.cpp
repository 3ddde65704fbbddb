#include "contrast/design.hpp"

#include <cmath>
#include <map>

#include <fmt/core.h>

#include "contrast/linear_model.hpp"
#include "contrast/units.hpp"
#include "parallel/exact_sums.hpp"
#include "table/factor.hpp"
#include "table/formats/text.hpp"

namespace aitch {
namespace {

constexpr size_t most_levels = 100, most_observations = 2'000'000;

/// Everything is collective.
class Planner {
 public:
  Planner(const Context& context, Input& input, const ContrastSettings& settings)
      : context_(context),
        comm_(context.comm),
        by_(column_named(input.dataset().columns, settings.by, "`by`")),
        adjust_(columns_named(input.dataset().columns, settings.adjust, "`adjust`")),
        within_(columns_named(input.dataset().columns, settings.within, "`within`")),
        used_(input.kept_rows()) {
    refuse_own_clusters(context, input, by_);
    if (!settings.unit.empty() && !names_each_row(input.dataset(), settings.unit))
      unit_ = columns_named(input.dataset().columns, settings.unit, "`unit`");
    leave_out_lacking();
    read_by(settings.levels);
    std::vector<const RowColumn*> allowed_for = within_;
    allowed_for.insert(allowed_for.end(), adjust_.begin(), adjust_.end());
    if (settings.unit.empty())
      unit_ = guess_unit(context, input, by_, allowed_for, used_, !settings.groups.empty() || settings.atlas);
    study_.design.by = by_.name;
    study_.design.unit = joined_names(unit_);
    study_.design.within = joined_names(within_);
  }

  Study finish() && {
    Design& design = study_.design;
    find_observations();
    design.values = largest_in_each([&](size_t row) { return of_by_[row]; });
    find_blocks();
    for (const RowColumn* column : adjust_) design.adjustments.push_back({column->name, mean_columns(*column)});
    return std::move(study_);
  }

 private:
  static std::string joined_names(const std::vector<const RowColumn*>& columns) {
    std::string names;
    for (const RowColumn* column : columns) names += (names.empty() ? "" : ",") + column->name;
    return names;
  }

  Factor factor(const std::vector<const RowColumn*>& columns, size_t most, const char* setting) const {
    std::optional<Factor> found = factor_of(comm_, columns, used_, most);
    if (found) return std::move(*found);
    throw InputError(
        fmt::format("`{}`: the column {} has over {} different values", setting, shown(joined_names(columns)), most));
  }

  void leave_out_lacking() {
    std::vector<const RowColumn*> needed{&by_};
    for (const auto* some : {&adjust_, &within_, &unit_}) needed.insert(needed.end(), some->begin(), some->end());
    for (const RowColumn* column : needed) {
      int64_t lacking = 0;
      for (size_t row = 0; row < used_.size(); ++row) {
        if (!used_[row] || has_value(*column, row)) continue;
        used_[row] = false;
        ++lacking;
      }
      if (lacking = comm_.sum(lacking); lacking == 0) continue;
      study_.lacking += lacking;
      context_.monitor.note(fmt::format("{} row{} left out for having no value of {}", lacking,
                                        lacking == 1 ? " is" : "s are", shown(column->name)));
    }
  }

  /// The `listed` levels, or else all, or the number.
  void read_by(const std::string& listed) {
    const bool is_number =
        by_.kind == RowColumn::Kind::numbers && listed.empty() && !factor_of(comm_, {{&by_}}, used_, 2);
    if (is_number) {
      of_by_ = by_.numbers;
      return;
    }
    const Factor all = factor({&by_}, listed.empty() ? most_levels : most_observations, "by");
    std::vector<std::string>& names = study_.design.level_names = listed.empty() ? all.levels : split_at_commas(listed);
    std::vector<double> places(all.levels.size(), -1);
    for (size_t place = 0; place < names.size(); ++place) {
      const size_t code = std::ranges::find(all.levels, names[place]) - all.levels.begin();
      if (code == all.levels.size()) {
        throw InputError(fmt::format("`levels`: no row has {} in the column {}; there are {}", shown(names[place]),
                                     shown(by_.name), shown(all.levels, 30)));
      }
      if (places[code] >= 0) throw InputError(fmt::format("`levels` lists {} twice", shown(names[place])));
      places[code] = static_cast<double>(place);
    }
    if (names.size() < 2) {
      throw InputError(fmt::format("a contrast needs two levels of {}, and there is {}", shown(by_.name),
                                   names.empty() ? "none" : "only " + shown(names)));
    }
    for (size_t row = 0; row < used_.size(); ++row) {
      of_by_.push_back(used_[row] ? places[all.codes[row]] : -1);
      used_[row] = of_by_.back() >= 0;
    }
  }

  void find_observations() {
    const Partition rows = comm_.partition(std::count(used_.begin(), used_.end(), true));
    study_.rows = rows.total();
    if (!unit_.empty()) {
      units_ = factor(unit_, most_observations, "unit");
      std::vector<const RowColumn*> both = unit_;
      both.push_back(&by_);
      Factor observations = factor(both, most_observations, "unit");
      count_ = observations.levels.size();
      study_.of_row = std::move(observations.codes);
      study_.names = count_ == units_.levels.size() ? units_.levels : observations.levels;
      return;
    }
    if (rows.total() > most_observations)
      throw InputError(
          fmt::format("a contrast takes up to {} units; name the rows' samples with `unit`", most_observations));
    count_ = rows.total();
    auto next = static_cast<int32_t>(rows.of(comm_.rank()).first);
    for (const bool is_used : used_) study_.of_row.push_back(is_used ? next++ : -1);
  }

  template <class ValueOf>
  std::vector<double> largest_in_each(ValueOf value_of) const {
    std::vector<double> largest(count_, -INFINITY);
    for (size_t row = 0; row < used_.size(); ++row) {
      if (used_[row]) largest[study_.of_row[row]] = std::max<double>(largest[study_.of_row[row]], value_of(row));
    }
    comm_.max_in_place(largest);
    return largest;
  }

  void find_blocks() {
    Design& design = study_.design;
    const bool paired = !unit_.empty() && count_ > units_.levels.size();
    std::vector<const RowColumn*> both = unit_;
    both.insert(both.end(), within_.begin(), within_.end());
    if (!unit_.empty() && factor(both, most_observations, "within").levels.size() > units_.levels.size()) {
      throw InputError(
          fmt::format("one {0} has rows in several blocks of {1}, so those are not independent; leave out `within`, or "
                      "choose one {1} with `where`",
                      shown(design.unit), shown(design.within)));
    }
    if (paired) {
      design.within = design.unit;
      context_.monitor.tell(
          fmt::format("{} varies within a {}, so each is compared with itself", shown(design.by), shown(design.unit)));
    }
    const Factor blocks = paired ? units_ : factor(within_, most_observations, "within");
    const std::vector<double> codes = largest_in_each([&](size_t row) { return blocks.codes[row]; });
    design.blocks.assign(codes.begin(), codes.end());
  }

  /// A number, or each category after the first, as its mean over the rows of each observation.
  Rows<double> mean_columns(const RowColumn& column) const {
    const bool is_number = column.kind == RowColumn::Kind::numbers;
    const Factor categories = is_number ? Factor() : factor({&column}, 2 * most_levels, "adjust");
    double least = 0, range = 1;
    if (is_number) {
      least = -std::ranges::max(largest_in_each([&](size_t row) { return -column.numbers[row]; }));
      range = std::ranges::max(largest_in_each([&](size_t row) { return column.numbers[row]; })) - least;
    }
    const size_t width = is_number ? 1 : categories.levels.size() - 1;
    ExactSums sums((width + 1) * count_);  // the rows of each come first
    for (size_t row = 0; row < used_.size(); ++row) {
      if (!used_[row]) continue;
      sums.add(study_.of_row[row], 1);
      if (is_number && range > 0) sums.add(count_ + study_.of_row[row], (column.numbers[row] - least) / range);
      if (!is_number && categories.codes[row] > 0) sums.add(categories.codes[row] * count_ + study_.of_row[row], 1);
    }
    const std::vector<double> totals = sums.totals(comm_);
    Rows<double> columns(count_, false);
    for (size_t cell = count_; cell < totals.size(); ++cell)
      columns.values.push_back(totals[cell] / totals[cell % count_]);
    return columns;
  }

  const Context& context_;
  Communicator& comm_;
  const RowColumn& by_;
  std::vector<const RowColumn*> adjust_, within_, unit_;
  std::vector<bool> used_;
  std::vector<double> of_by_;
  Factor units_;
  size_t count_ = 0;
  Study study_;
};

void require_testable(const Design& design, bool unit_was_given) {
  const std::string units = design.unit.empty() ? "row" : "value of " + shown(design.unit);
  const std::vector<int64_t> sizes = design.level_sizes();
  for (size_t level = 0; level < sizes.size(); ++level) {
    if (sizes[level] > 1) continue;
    throw InputError(fmt::format(
        "the level {} of {} has only one {}, so its effect cannot be told from the differences between units; {}",
        shown(design.level_names[level]), shown(design.by), units,
        !unit_was_given && !design.unit.empty()
            ? "name the independent samples with `unit`, or give `unit` row if every row is one"
        : sizes.size() > 2 ? "choose other levels with `levels`"
                           : "a test needs replicates"));
  }
  const LinearModel model(design);
  if (!model.confounder().empty()) {
    throw InputError(
        fmt::format("{} is confounded with {}: once that is allowed for, nothing of it is left to test, or not of "
                    "every level; leave {} out of `{}`",
                    shown(design.by), shown(model.confounder()), shown(model.confounder()),
                    model.confounder() == design.within ? "within" : "adjust"));
  }
  if (model.residual_df() < 1) {
    throw InputError(
        fmt::format("{} units are too few for {} with what is adjusted for; none is left to measure chance by",
                    design.size(), shown(design.by)));
  }
}

}  // namespace

std::vector<int64_t> Design::level_sizes() const {
  std::vector<int64_t> sizes(level_names.size());
  for (size_t i = 0; i < size() && has_levels(); ++i) ++sizes[static_cast<size_t>(values[i])];
  return sizes;
}

Rows<double> Design::tested() const {
  Rows<double> columns(size(), false);
  if (!has_levels()) columns.append({values});
  for (size_t level = 1; level < level_names.size(); ++level) {
    for (const double own : values) columns.values.push_back(own == static_cast<double>(level) ? 1 : 0);
  }
  return columns;
}

Design Design::only(std::span<const uint32_t> observations) const {
  Design part{by, unit, within, level_names};
  std::map<int32_t, int32_t> renumbered;
  for (const uint32_t i : observations) {
    part.values.push_back(values[i]);
    part.blocks.push_back(renumbered.emplace(blocks[i], renumbered.size()).first->second);
  }
  for (const auto& [name, columns] : adjustments) {
    Rows<double>& kept = part.adjustments.emplace_back(Term{name, Rows<double>(observations.size(), false)}).columns;
    for (size_t column = 0; column < columns.size(); ++column) {
      for (const uint32_t i : observations) kept.values.push_back(columns[column].values[i]);
    }
  }
  return part;
}

Study plan_study(const Context& context, Input& input, const ContrastSettings& settings) {
  if (settings.by.empty()) throw InputError("`by` must name the column that is tested");
  Study study = Planner(context, input, settings).finish();
  require_testable(study.design, !settings.unit.empty());
  return study;
}

}  // namespace aitch
