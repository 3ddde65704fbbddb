// The quick paths of the text readers, each beside the slow and obvious way.
#include <filesystem>
#include <fstream>
#include <random>

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "kernels/text_scan.hpp"
#include "table/formats/plain_number.hpp"
#include "table/formats/record_reader.hpp"
#include "table/formats/text.hpp"
#include "table/formats/value_type.hpp"

namespace aitch {
namespace {

std::string random_text(std::mt19937_64& random, std::string_view letters, size_t longest) {
  std::string text(random() % (longest + 1), ' ');
  for (char& letter : text) letter = letters[random() % letters.size()];
  return text;
}

TEST(TextReading, ScansEqualPlainSearches) {
  std::mt19937_64 random(1);
  const std::string ends("\n\r\0", 3), letters = std::string(100, 'a') + ",,,,,,,,,,\xE9\t" + ends;
  for (int trial = 0; trial < 2000; ++trial) {
    const std::string text = random_text(random, letters, 200);
    ASSERT_EQ(kernels::find_line_end(text), std::min(text.find_first_of(ends), text.size()));
    std::vector<uint32_t> found(text.size()), expected;
    found.resize(kernels::find_all(text, ',', found.data()));
    for (uint32_t place = 0; place < text.size(); ++place) {
      if (text[place] == ',') expected.push_back(place);
    }
    ASSERT_EQ(found, expected);
  }
}

TEST(TextReading, QuickNumbersHaveTheBitsOfTheGeneralParser) {
  std::mt19937_64 random(2);
  size_t counts = 0, decimals = 0;
  for (int trial = 0; trial < 200000; ++trial) {
    std::string text = random_text(random, "00123456789", 11);
    if (random() % 4 != 0) text += "." + random_text(random, "00123456789", 19);
    if (random() % 4 == 0 && !text.empty()) text[random() % text.size()] = "/:.,e-+ \xB0\xFF"[random() % 10];
    if (const int count = read_small_count(text); count >= 0) {
      ASSERT_EQ(parse_number(text), count) << text;
      ++counts;
    }
    if (const double decimal = read_short_decimal(text); decimal >= 0) {
      ASSERT_EQ(parse_number(text), decimal) << text;
      ++decimals;
    }
  }
  EXPECT_GT(std::min(counts, decimals), 5000);
}

TEST(TextReading, QuickSplitsEqualTheGeneralTokenizer) {
  std::mt19937_64 random(3);
  const std::string path = testing::TempDir() + fmt::format("aitch-split-{}", getpid());
  for (const char separator : {',', '\t', ';'}) {
    {
      std::ofstream out(path);
      for (int trial = 0; trial < 3000; ++trial) {
        std::string line;
        for (size_t field = random() % 30; field < 30; ++field) {
          const std::string quote = random() % 8 == 0 ? "\"" : "", text = random_text(random, "ab12.!  \xE9", 4);
          line += fmt::format("{0}{1}{2}{1}{3}{4}", random_text(random, " ", 1), quote, text,
                              random_text(random, trial % 2 == 0 ? " " : "\tx", 1), separator);
        }
        // A quoted separator sends the same fields the general way.
        out << line << "end\n" << line << "\"e" << separator << "nd\"\n";
      }
    }
    for (RecordReader reader(path, separator); reader.next();) {
      std::vector<std::string> quick(reader.fields().begin(), reader.fields().end());
      quick.back() = fmt::format("e{}nd", separator);
      ASSERT_TRUE(reader.next());
      ASSERT_EQ(std::vector<std::string>(reader.fields().begin(), reader.fields().end()), quick);
    }
  }
  std::filesystem::remove(path);
}

TEST(TextReading, TheNarrowestTypeHoldsEveryValue) {
  std::mt19937_64 random(4);
  const std::vector<double> choices{0, 1, 7, 255, 256, 0x1p24, 0x1p24 + 1, 0x1p31, 0.5, 0.1, -1, 1e300};
  for (int trial = 0; trial < 3000; ++trial) {
    ValueRange range, expected;
    for (int part = 0; part < 2; ++part) {
      std::vector<double> values(random() % 12);
      for (double& value : values) {
        value = choices[random() % (1 + trial % choices.size())];
        const bool whole = value == std::floor(value);
        expected.fits_uint8 &= whole && value >= 0 && value <= UINT8_MAX;
        expected.fits_int32 &= whole && value <= INT32_MAX;
        expected.fits_float32 &= value != 0x1p24 + 1 && value != 0.1 && value != 1e300;
      }
      range.add(values);
    }
    ASSERT_EQ(range.narrowest(), expected.narrowest());
  }
}

}  // namespace
}  // namespace aitch
