#pragma once

#include <memory>
#include <string>

#include "core/rows.hpp"

namespace aitch {

/// Numbers distinct strings in the order in which they come.
class StringNumbers {
 public:
  /// A new string gets the next number.
  uint32_t number_of(std::string_view text);
  std::string_view operator[](size_t number) const {
    return std::string_view(letters_).substr(ends_[number], ends_[number + 1] - ends_[number]);
  }
  size_t size() const { return ends_.size() - 1; }

 private:
  struct Slot {
    uint32_t hash = 0, number = UINT32_MAX;
  };
  void grow();

  std::string letters_;
  std::vector<size_t> ends_{0};
  std::vector<Slot> slots_ = std::vector<Slot>(1024);  // open addressing
};

/// Counts the words of texts. ICU finds them, in any script, and folds their case; those with no letter are left out.
class WordCounter {
 public:
  WordCounter();
  WordCounter(const WordCounter&) = delete;
  WordCounter& operator=(const WordCounter&) = delete;
  ~WordCounter();

  /// Appends the text's sparse row, whose bins are the numbers of words(), in no order. False unless it is UTF-8.
  bool count(std::string_view text, Points& rows);
  const StringNumbers& words() const { return words_; }
  /// By how many the stretches with a word outnumber those with none, such as numbers.
  int64_t lead_of_words() const { return lead_of_words_; }

 private:
  struct Unicode;
  bool find_words(std::string_view stretch);

  std::unique_ptr<Unicode> unicode_;
  StringNumbers words_;
  // No word spans a space, and most stretches between spaces recur, so ICU sees each only once.
  StringNumbers stretches_;
  std::vector<uint32_t> found_, found_ends_{0};  // the words of each
  int64_t lead_of_words_ = 0;
  std::vector<float> counts_;  // of each word; zeros between calls
};

}  // namespace aitch
