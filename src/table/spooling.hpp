#pragma once

#include "table/formats/readers.hpp"
#include "table/shared_spool.hpp"

namespace aitch {

/// Takes one file into spools that all ranks can read. A large one is read by several ranks, a portion each.
class Spooling {
 public:
  /// Reads a portion, and finishes the spool.
  using Read = std::function<Contents(Spool&, Portion)>;

  struct Spooled {
    Spools rows, columns;  // the second have the names, labels and facts
    Contents contents;
  };

  /// Collective. Folders are made in `parent`. The portions go to the ranks from `first_filler` on, and round to 0.
  Spooling(const Context& context, std::string parent, int first_filler, int portions, Read read);

  /// Not collective, so that several files can be read at once. All ranks call it.
  void fill();
  /// Collective.
  Spooled finish();

 private:
  int filler_of(size_t portion) const { return static_cast<int>((first_filler_ + portion) % context_.comm.size()); }
  /// Collective.
  std::vector<SharedSpool> make_spools(size_t count) const;
  /// Collective. Nothing, if the portions have to be read again as a whole.
  std::optional<Spooled> joined(const Spools& spools);

  const Context& context_;
  std::string parent_;
  int first_filler_;
  Read read_;
  std::vector<SharedSpool> spools_;
  Message found_;  // the contents of this rank's portion, unless it has none or that failed
};

}  // namespace aitch
