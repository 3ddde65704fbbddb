#pragma once

#include <unordered_map>

#include "io/input_table.hpp"

namespace aitch {

/// The classes of a column of labels, numbered alike on all ranks: in the file's order if it lists them, else numbers
/// by value and then texts by their bytes.
class Classes {
 public:
  /// Collective. Reads this rank's share of the labels, and reports how many a join by name matched. If `codes` is
  /// given, it receives the class of each of those rows.
  Classes(const Context& context, const LabelColumn& labels, std::vector<int32_t>* codes = nullptr);

  const std::vector<std::string>& names() const { return names_; }
  /// -1 for no label.
  int32_t code(const std::string& label) const { return label.empty() ? -1 : codes_.at(label); }

 private:
  std::vector<std::string> names_;
  std::unordered_map<std::string, int32_t> codes_;
};

}  // namespace aitch
