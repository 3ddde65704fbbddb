#include "table/spooling.hpp"

#include "table/formats/known_layouts.hpp"
#include "table/formats/portions.hpp"

namespace aitch {
namespace {

/// Calls `visit` with each field that is a plain value or a list of texts.
template <class Visit>
void for_each_field(Contents& contents, Visit visit) {
  auto& [rows, bins, sparse, names, index_base, warnings, notes, in_columns, fixed_sides, layout, by_header, others,
         facts, nonzeros, portion] = contents;
  std::apply([&](auto&... fields) { (visit(fields), ...); },
             std::tie(rows, bins, sparse, names.names, names.descriptions, names.kinds, index_base, warnings, notes,
                      in_columns, fixed_sides, by_header, others, facts, nonzeros, portion));
}

Message packed(Contents contents) {
  Message message;
  message.put<int64_t>(contents.layout == nullptr ? -1 : contents.layout - known_layouts().data());
  for_each_field(contents, [&]<class T>(const T& field) {
    if constexpr (std::is_trivially_copyable_v<T>) {
      message.put(field);
    } else {
      message.put(field.size());
      for (const std::string& text : field) message.put_array(text);
    }
  });
  return message;
}

Contents unpacked(Message& message) {
  Contents contents;
  if (const auto layout = message.take<int64_t>(); layout >= 0) contents.layout = &known_layouts()[layout];
  for_each_field(contents, [&]<class T>(T& field) {
    if constexpr (std::is_trivially_copyable_v<T>) {
      field = message.take<T>();
    } else {
      field.resize(message.take<size_t>());
      for (std::string& text : field) text = message.take_text();
    }
  });
  return contents;
}

/// Collective.
Spools shared(std::span<SharedSpool> spools) {
  Spools all;
  for (SharedSpool& spool : spools) all.push_back(spool.share());
  return all;
}

}  // namespace

Spooling::Spooling(const Context& context, std::string parent, int first_filler, int portions, Read read)
    : context_(context),
      parent_(std::move(parent)),
      first_filler_(first_filler),
      read_(std::move(read)),
      spools_(make_spools(portions)) {}

std::vector<SharedSpool> Spooling::make_spools(size_t count) const {
  std::vector<SharedSpool> spools;
  spools.reserve(count);
  for (size_t portion = 0; portion < count; ++portion) spools.emplace_back(context_, parent_, filler_of(portion));
  return spools;
}

void Spooling::fill() {
  for (Portion portion{0, static_cast<int>(spools_.size())}; portion.index < portion.count; ++portion.index) {
    try {
      spools_[portion.index].fill([&](Spool& spool) { found_ = packed(read_(spool, portion)); });
    } catch (const InputError&) {
      if (portion.count == 1) throw;
    }
  }
}

Spooling::Spooled Spooling::finish() {
  if (spools_.size() > 1) {
    if (std::optional<Spooled> whole = joined(shared(spools_))) return std::move(*whole);
    spools_ = make_spools(1);
    context_.comm.agree([&] { fill(); });
  }
  const Spools spools = shared(spools_);
  context_.comm.broadcast(found_, first_filler_);
  return {spools, spools, unpacked(found_)};
}

std::optional<Spooling::Spooled> Spooling::joined(const Spools& spools) {
  Communicator& comm = context_.comm;
  std::vector<Message> messages = comm.all_gather(std::exchange(found_, {}));
  std::vector<Contents> portions;
  for (size_t portion = 0; portion < spools.size(); ++portion) {
    if (!messages[filler_of(portion)].has_more()) return {};
    portions.push_back(unpacked(messages[filler_of(portion)]));
  }
  const std::optional<Contents> whole = join_portions(portions);
  if (!whole) return {};
  if (whole->portion.holds == PortionFacts::Holds::rows) return Spooled{spools, spools, *whole};

  std::vector<SharedSpool> by_rows = make_spools(spools.size());
  const Partition rows = Partition::even(whole->rows, static_cast<int>(spools.size()));
  try {
    comm.agree([&] {
      for (int i = 0; i < std::ssize(by_rows); ++i)
        by_rows[i].fill([&](Spool& spool) { join_rows(spools, portions, rows.of(i), context_.batch_bytes(), spool); });
    });
  } catch (const InputError&) {
    return {};
  }
  comm.agree([&] { spools_[0].fill([](Spool& spool) { spool.rows.clear(); }); });
  return Spooled{shared(by_rows), {spools[0]}, *whole};
}

}  // namespace aitch
