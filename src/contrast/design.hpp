#pragma once

#include "aitch/settings.hpp"
#include "table/input.hpp"

namespace aitch {

/// What is known of each *observation* of a contrast. That is all the rows of one unit; or, where units are tested
/// against themselves, those that a unit has on one level. It is the same on all ranks.
struct Design {
  struct Term {
    std::string name;
    Rows<double> columns;  // each has a value for every observation
  };

  std::string by, unit, within;          // the names of the columns; `unit` is empty if each row is one
  std::vector<std::string> level_names;  // empty if a number is tested
  std::vector<double> values;            // each observation's level or number
  std::vector<int32_t> blocks;           // all 0 if there are none
  std::vector<Term> adjustments;

  size_t size() const { return values.size(); }
  bool has_levels() const { return !level_names.empty(); }
  /// How many observations each level has.
  std::vector<int64_t> level_sizes() const;
  /// The columns that are tested: the number, or one for each level after the first.
  Rows<double> tested() const;
  Design only(std::span<const uint32_t> observations) const;
};

/// A design, and how the rows enter it.
struct Study {
  Design design;
  std::vector<int32_t> of_row;     // the observation of each of this rank's rows, or -1
  std::vector<std::string> names;  // of the observations, unless those are rows
  int64_t rows = 0, lacking = 0;   // that take part, and that do not for want of a value

  bool pools_rows() const { return !design.unit.empty(); }
};

/// Collective. After Input::leave_out_rows. Refuses a design that cannot be tested, with the cause.
Study plan_study(const Context& context, Input& input, const ContrastSettings& settings);

}  // namespace aitch
