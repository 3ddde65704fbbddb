#include "annotate/metadata_column.hpp"

#include <cmath>
#include <set>

#include "formats/text.hpp"

namespace aitch {
namespace {

constexpr size_t most_numbered_groups = 12;  // so few whole numbers are more likely batches than measurements

bool are_group_numbers(const std::vector<std::string>& texts) {
  return texts.size() <= most_numbered_groups &&
         std::ranges::all_of(texts, [](const std::string& text) { return parse_index(text).has_value(); });
}

}  // namespace

ColumnBuilder::ColumnBuilder(std::string name, size_t my_rows)
    : name_(std::move(name)), codes_(my_rows, -1), numbers_(my_rows, NAN) {}

void ColumnBuilder::declare(Kind kind, std::vector<std::string> order) {
  kind_ = kind;
  order_ = std::move(order);
}

void ColumnBuilder::set(size_t row, const std::string& text) {
  if (text.empty() || (kind_ != Kind::categories && is_missing(text))) return;
  ++filled_;
  if (met_.size() <= max_categories) codes_[row] = met_.try_emplace(text, met_.size()).first->second;
  if (!all_numbers_) return;
  const std::optional<double> number = parse_number(text);
  all_numbers_ = number.has_value() || is_one_of(text, {"inf"});
  numbers_[row] = number.value_or(NAN);
}

std::vector<std::string> ColumnBuilder::gather_categories(Communicator& comm) const {
  Message mine;
  for (const auto& [text, code] : met_) mine.put_array(text);
  std::set<std::string> used;
  for (Message& theirs : comm.all_gather(std::move(mine))) {
    while (theirs.has_more() && used.size() <= max_categories) used.insert(theirs.take_text());
  }
  std::vector<std::string> categories;
  for (const std::string& text : order_) {
    if (used.erase(text) > 0) categories.push_back(text);
  }
  const auto unlisted = categories.insert(categories.end(), used.begin(), used.end());
  std::ranges::stable_sort(unlisted, categories.end(), {},
                           [](const std::string& text) { return parse_number(text).value_or(INFINITY); });
  return categories;
}

std::optional<MetadataColumn> ColumnBuilder::finish(Communicator& comm) && {
  std::vector<std::string> categories = gather_categories(comm);
  const bool numeric = !comm.any(!all_numbers_) && kind_ != Kind::categories;
  const int64_t filled = comm.sum(filled_);
  if (categories.size() < 2) return {};
  if (numeric && (kind_ == Kind::numbers || !are_group_numbers(categories))) {
    return MetadataColumn{.name = name_, .numbers = std::move(numbers_)};
  }
  if (categories.size() > max_categories || categories.size() == filled) return {};
  std::vector<int32_t> renumbered(met_.size());
  for (int32_t code = 0; code < std::ssize(categories); ++code) {
    if (const auto found = met_.find(categories[code]); found != met_.end()) renumbered[found->second] = code;
  }
  for (int32_t& code : codes_) code = code < 0 ? -1 : renumbered[code];
  return MetadataColumn{name_, std::move(categories), std::move(codes_)};
}

}  // namespace aitch
