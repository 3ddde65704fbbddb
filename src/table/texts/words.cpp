#include "table/texts/words.hpp"

#include <unicode/brkiter.h>
#include <unicode/normalizer2.h>
#include <unicode/uchar.h>

#include <fmt/core.h>

#include "core/error.hpp"
#include "table/formats/text.hpp"

namespace aitch {
namespace {

constexpr size_t longest_kept_stretch = 48, most_stretches = size_t{1} << 21;
constexpr int32_t longest_word = 64;

bool is_blank(char letter) { return static_cast<unsigned char>(letter) <= ' '; }

bool has_letter(const icu::UnicodeString& word) {
  for (int32_t at = 0; at < word.length(); at = word.moveIndex32(at, 1)) {
    if (u_isUAlphabetic(word.char32At(at)) != 0) return true;
  }
  return false;
}

}  // namespace

uint32_t StringNumbers::number_of(std::string_view text) {
  const auto hash = static_cast<uint32_t>(std::hash<std::string_view>()(text));
  for (size_t place = hash;; ++place) {
    Slot& slot = slots_[place & (slots_.size() - 1)];
    if (slot.number == UINT32_MAX) {
      slot = {hash, static_cast<uint32_t>(size())};
      ends_.push_back(letters_.append(text).size());
      if (2 * size() > slots_.size()) grow();
      return static_cast<uint32_t>(size() - 1);
    }
    if (slot.hash == hash && (*this)[slot.number] == text) return slot.number;
  }
}

void StringNumbers::grow() {
  for (const Slot slot : std::exchange(slots_, std::vector<Slot>(2 * slots_.size()))) {
    if (slot.number == UINT32_MAX) continue;
    size_t place = slot.hash;
    while (slots_[place & (slots_.size() - 1)].number != UINT32_MAX) ++place;
    slots_[place & (slots_.size() - 1)] = slot;
  }
}

struct WordCounter::Unicode {
  UErrorCode status = U_ZERO_ERROR;
  const icu::Normalizer2* folding = icu::Normalizer2::getNFKCCasefoldInstance(status);
  std::unique_ptr<icu::BreakIterator> breaks{icu::BreakIterator::createWordInstance(icu::Locale::getRoot(), status)};
};

WordCounter::WordCounter() : unicode_(std::make_unique<Unicode>()) {
  if (U_FAILURE(unicode_->status) != 0)
    throw RunError(fmt::format("ICU cannot find words: {}", u_errorName(unicode_->status)));
}

WordCounter::~WordCounter() = default;

bool WordCounter::find_words(std::string_view stretch) {
  if (!is_utf8(stretch)) return false;
  icu::UnicodeString text = icu::UnicodeString::fromUTF8({stretch.data(), static_cast<int32_t>(stretch.size())});
  text.findAndReplace(u"’", u"'");
  icu::BreakIterator& breaks = *unicode_->breaks;
  breaks.setText(text);
  std::string letters;
  for (int32_t start = breaks.first(), end = breaks.next(); end != icu::BreakIterator::DONE;
       start = std::exchange(end, breaks.next())) {
    const icu::UnicodeString word = text.tempSubStringBetween(start, end);
    if (word.length() > longest_word || !has_letter(word)) continue;
    letters.clear();
    unicode_->folding->normalize(word, unicode_->status).toUTF8String(letters);
    if (!letters.empty()) found_.push_back(words_.number_of(letters));
  }
  counts_.resize(words_.size());
  return true;
}

bool WordCounter::count(std::string_view text, Points& rows) {
  if (stretches_.size() > most_stretches) {
    stretches_ = {};
    found_.clear();
    found_ends_ = {0};
  }
  const auto add_found = [&](size_t first, size_t end) {
    lead_of_words_ += first < end ? 1 : -1;
    for (const uint32_t word : std::span(found_).subspan(first, end - first)) {
      if (counts_[word]++ == 0) rows.indices.push_back(static_cast<int32_t>(word));
    }
  };
  for (const char *next = text.data(), *last = next + text.size(); next != last;) {
    const char* first = std::find_if_not(next, last, is_blank);
    next = std::find_if(first, last, is_blank);
    const std::string_view stretch(first, next - first);
    if (stretch.size() > longest_kept_stretch) {
      if (!find_words(stretch)) return false;
      add_found(found_ends_.back(), found_.size());
      found_.resize(found_ends_.back());
      continue;
    }
    const uint32_t number = stretches_.number_of(stretch);
    if (number + 1 == found_ends_.size()) {
      if (!find_words(stretch)) return false;
      found_ends_.push_back(static_cast<uint32_t>(found_.size()));
    }
    add_found(found_ends_[number], found_ends_[number + 1]);
  }
  for (size_t entry = rows.values.size(); entry < rows.indices.size(); ++entry)
    rows.values.push_back(std::exchange(counts_[rows.indices[entry]], 0));
  rows.offsets.push_back(std::ssize(rows.values));
  return true;
}

}  // namespace aitch
