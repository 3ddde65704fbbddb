#include "table/texts/vocabulary.hpp"

#include <bit>
#include <unordered_map>

#include "core/hash.hpp"
#include "parallel/records.hpp"

namespace aitch {
namespace {

using Tally = std::vector<std::pair<int64_t, std::string>>;  // minus the texts that have a word, and the word

void keep_commonest(Tally& tally) {
  if (tally.size() <= max_vocabulary) return;
  std::ranges::nth_element(tally, tally.begin() + max_vocabulary);
  tally.resize(max_vocabulary);
}

}  // namespace

std::vector<std::string> choose_vocabulary(Communicator& comm, const StringNumbers& words, const Points& rows) {
  std::vector<int64_t> texts(words.size());
  for (const int32_t word : rows.indices) ++texts[word];
  // Each word has a rank that adds up its texts.
  Records<int64_t, std::span<const char>> sent(comm);
  for (size_t word = 0; word < words.size(); ++word)
    sent.post(static_cast<int>(digest(words[word]).low % comm.size()), texts[word], words[word]);
  StringNumbers mine;
  texts.clear();
  sent.deliver().for_each([&](int, int64_t count, std::span<const char> word) {
    const uint32_t number = mine.number_of({word.data(), word.size()});
    texts.resize(mine.size());
    texts[number] += count;
  });
  Tally tally;
  for (size_t word = 0; word < mine.size(); ++word) {
    if (texts[word] > 1) tally.emplace_back(-texts[word], mine[word]);
  }
  keep_commonest(tally);
  // Each rank has a random part of the words, so a bound on their texts, found by halving, spares sending most.
  int64_t too_few = 1;
  for (int64_t enough = comm.sum(std::ssize(rows)); comm.size() > 2 && too_few + 1 < enough;) {
    const int64_t middle = (too_few + enough) / 2;
    const int64_t above =
        comm.sum(std::ranges::count_if(tally, [&](const auto& word) { return -word.first > middle; }));
    (above >= max_vocabulary ? too_few : enough) = middle;
  }
  Message message;
  for (const auto& [count, word] : tally) {
    if (-count <= too_few) continue;
    message.put(count);
    message.put_array(word);
  }
  tally.clear();
  for (Message& theirs : comm.all_gather(std::move(message))) {
    while (theirs.has_more()) {
      const auto count = theirs.take<int64_t>();
      tally.emplace_back(count, theirs.take_text());
    }
  }
  keep_commonest(tally);
  std::vector<std::string> vocabulary;
  for (auto& [count, word] : tally) vocabulary.push_back(std::move(word));
  std::ranges::sort(vocabulary);
  return vocabulary;
}

void renumber_words(const StringNumbers& words, std::span<const std::string> vocabulary, Points& rows) {
  std::unordered_map<std::string_view, int32_t> places;
  for (const std::string& word : vocabulary) places.emplace(word, &word - vocabulary.data());
  std::vector<int32_t> bins(words.size(), -1);
  for (size_t word = 0; word < words.size(); ++word) {
    if (const auto place = places.find(words[word]); place != places.end()) bins[word] = place->second;
  }
  // Marks in a bitmap put a row in order sooner than sorting does.
  std::vector<uint64_t> marks(divide_up(vocabulary.size(), 64)), marked_words(divide_up(marks.size(), 64));
  std::vector<float> counts(vocabulary.size());
  int64_t kept = 0;
  for (int64_t first = 0; int64_t & end : std::span(rows.offsets).subspan(1)) {
    for (; first < end; ++first) {
      const int32_t bin = bins[rows.indices[first]];
      if (bin < 0) continue;
      counts[bin] = rows.values[first];
      marks[bin / 64] |= uint64_t{1} << (bin % 64);
      marked_words[bin / 4096] |= uint64_t{1} << (bin / 64 % 64);
    }
    for (size_t top = 0; top < marked_words.size(); ++top) {
      for (uint64_t& some = marked_words[top]; some != 0; some &= some - 1) {
        const size_t word = 64 * top + std::countr_zero(some);
        for (uint64_t& bits = marks[word]; bits != 0; bits &= bits - 1, ++kept) {
          rows.indices[kept] = static_cast<int32_t>(64 * word + std::countr_zero(bits));
          rows.values[kept] = counts[rows.indices[kept]];
        }
      }
    }
    end = kept;
  }
  rows.bins = vocabulary.size();
  rows.values.resize(kept);
  rows.indices.resize(kept);
}

}  // namespace aitch
