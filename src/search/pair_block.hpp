#pragma once

#include <optional>

#include "kernels/panel.hpp"
#include "kernels/sparse_screen.hpp"
#include "search/shortlists.hpp"

namespace aitch {

/// Rows that are being compared, with their lists. Both go by the same numbers.
struct Party {
  const Codes& codes;
  Shortlists& lists;
  int64_t first_position;

  int32_t limit(size_t row) const { return Shortlists::coarsen(Shortlists::gap_of(lists.limit(row))); }
  int64_t position(size_t row) const { return first_position + static_cast<int64_t>(row); }
};

/// A block of rows that others pass by. Each gap is offered to both of its ends. With a `screen`, which the block takes
/// over, the gaps are rough.
class PairBlock {
 public:
  PairBlock(const Party& party, Range rows, SparseScreen* screen)
      : party_(party), rows_(rows), screen_(screen), rough_limits_(rows.size()), places_(rows.size()) {
    if (screen != nullptr) {
      screen->assign(party.codes, numbers_in(rows));
    } else {
      panel_.emplace(party.codes, rows);
    }
    limits_.resize(rows.size());
    for (size_t column = 0; column < rows.size(); ++column) note_limit(column);
  }

  /// Fills the block's own lists, of this `length`, which were empty.
  void meet_itself(size_t length) {
    const SparseScreen::Limits none(rows_.size());
    const auto by_screen = [&](size_t row) {
      for (const auto [column, gap] : screen_->near(screen_->limit_for(length), none))
        party_.lists.add_gap(row, std::max(gap, 0), party_.position(rows_.first + column));
    };
    const auto by_panel = [&](size_t row, std::span<const int32_t> gaps) {
      party_.lists.add_gaps(row, gaps, party_.position(rows_.first));
    };
    pass(party_.codes, rows_, by_screen, by_panel);
    for (int64_t row = rows_.first; row < rows_.end; ++row) party_.lists.keys(row);
  }

  void meet(const Party& others, Range rows) {
    const auto by_screen = [&](size_t row) {
      for (const auto [column, gap] : screen_->near(others.limit(row), rough_limits_)) {
        others.lists.add_gap(row, std::max(gap, 0), party_.position(rows_.first + column));
        offer(column, std::max(gap, 0), others.position(row));
      }
    };
    const auto by_panel = [&](size_t row, std::span<const int32_t> gaps) {
      others.lists.add_gaps(row, gaps, party_.position(rows_.first));
      const size_t count = kernels::collect_at_most_each(gaps, limits_.data(), places_.data());
      for (const int32_t column : std::span(places_).first(count)) offer(column, gaps[column], others.position(row));
    };
    pass(others.codes, rows, by_screen, by_panel);
  }

 private:
  template <class ByScreen, class ByPanel>
  void pass(const Codes& codes, Range rows, ByScreen by_screen, ByPanel by_panel) {
    if (!panel_) return screen_->pass(codes, rows, by_screen);
    for (size_t first = rows.first; first < rows.end; first += Panel::max_queries) {
      const Range tile = batch_at(first, Panel::max_queries, rows.end);
      panel_->gaps(codes, tile, gaps_);
      for (size_t i = 0; i < tile.size(); ++i) by_panel(first + i, {&gaps_[i * panel_->stride()], panel_->size()});
    }
  }

  void offer(size_t column, int32_t gap, int64_t position) {
    if (gap > limits_[column]) return;
    party_.lists.add_gap(rows_.first + column, gap, position);
    note_limit(column);
  }

  void note_limit(size_t column) { rough_limits_.set(column, limits_[column] = party_.limit(rows_.first + column)); }

  Party party_;
  Range rows_;
  SparseScreen* screen_;
  std::optional<Panel> panel_;
  std::vector<int32_t> limits_;
  SparseScreen::Limits rough_limits_;
  Buffer<int32_t> gaps_, places_;
};

}  // namespace aitch
