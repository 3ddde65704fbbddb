#include "scores/cosines.hpp"

#include "kernels/elementwise.hpp"
#include "kernels/panel.hpp"
#include "kernels/product.hpp"

namespace aitch {

namespace {

Points chords_by_products(const Points& rows) {
  constexpr size_t band = 64;  // of rows, made dense
  Points chords = Points::zeros(rows.size(), rows.size()), columns = Points::zeros(rows.bins, band);
  std::vector<float> squares(rows.size());
  for (size_t row = 0; row < rows.size(); ++row) squares[row] = kernels::dot(rows[row].values, rows[row].values);
  for (size_t first = 0; first < rows.size(); first += band) {
    const Range some = batch_at(first, band, rows.size());
    const auto fill = [&](float factor) {
      for (size_t i = 0; i < some.size(); ++i) {
        const PointView row = rows[first + i];
        for (size_t entry = 0; entry < row.size(); ++entry)
          columns.values[row.bin(entry) * band + i] = factor * row.values[entry];
      }
    };
    fill(1);
    const Points products = kernels::multiply(rows, {0, some.end}, columns);
    fill(0);
    for (size_t row = 0; row < some.end; ++row) {
      for (size_t i = 0; i < some.size(); ++i)
        chords.values_of(row)[first + i] = chords.values_of(first + i)[row] =
            std::max(0.0F, squares[row] + squares[first + i] - 2 * products[row].values[i]);
    }
  }
  return chords;
}

}  // namespace

Points squared_chords(const Points& rows) {
  constexpr size_t dense_from_one_in = 40;  // an index of long rows would take longer to make than to use
  if (rows.sparse && rows.values.size() * dense_from_one_in >= rows.size() * rows.bins) return chords_by_products(rows);
  const Codes codes = quantize(rows);
  const Panel panel(codes, Range{0, std::ssize(rows)});
  Points chords = Points::zeros(rows.size(), rows.size());
  Buffer<int32_t> gaps;
  for (size_t row = 0; row < rows.size(); ++row) {
    if (row % Panel::max_queries == 0) panel.gaps(codes, batch_at(row, Panel::max_queries, rows.size()), gaps);
    std::ranges::transform(
        std::span(gaps).subspan(row % Panel::max_queries * panel.stride(), rows.size()), chords.values_of(row).begin(),
        [](int32_t gap) { return static_cast<float>(gap) * static_cast<float>(2 / (code_scale * code_scale)); });
  }
  return chords;
}

std::vector<uint32_t> places_of_largest(std::span<const float> values, size_t count) {
  std::vector<uint32_t> order = numbers_in({0, std::ssize(values)});
  std::ranges::partial_sort(order, order.begin() + static_cast<int64_t>(count), {},
                            [&](uint32_t place) { return std::pair(-values[place], place); });
  order.resize(count);
  return order;
}

}  // namespace aitch
