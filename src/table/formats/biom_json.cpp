// BIOM 1.0: JSON with features in rows and samples in columns, read as a stream of events.
#include <cmath>
#include <istream>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "table/formats/input_file.hpp"
#include "table/formats/readers.hpp"
#include "table/formats/text.hpp"

namespace aitch {
namespace {

class FileBuffer : public std::streambuf {
 public:
  explicit FileBuffer(InputFile& file) : file_(file) {}

 private:
  int_type underflow() override {
    piece_.clear();
    while (piece_.empty() && !file_.peek(1).empty()) {
      for (const char letter : file_.take(size_t{1} << 14)) add(letter);
    }
    setg(piece_.data(), piece_.data(), piece_.data() + piece_.size());
    return piece_.empty() ? traits_type::eof() : traits_type::to_int_type(piece_[0]);
  }

  /// Python writes a missing number as NaN, which is not JSON; it becomes null.
  void add(char letter) {
    if (!quoted_ && (letter == 'N' || in_nan_)) {
      if (!in_nan_) piece_ += "null";
      in_nan_ = !in_nan_ || letter == 'a';
      if (letter == 'N' || letter == 'a') return;
    }
    if (letter == '"' && !escaped_) quoted_ = !quoted_;
    escaped_ = letter == '\\' && !escaped_;
    piece_ += letter;
  }

  InputFile& file_;
  std::string piece_;
  bool quoted_ = false, escaped_ = false, in_nan_ = false;
};

/// Depth 1 is the table's keys; 2, its lists; 3, one entry, feature or sample; 4, the metadata of one.
class BiomEvents final : public nlohmann::json::json_sax_t {
 public:
  BiomEvents(Spool& spool, const ReadOptions& options) : spool_(spool), options_(options), file_(options.path) {}

  Contents read() {
    parse();
    if (!has_data_ || shape_.size() != 2 || (matrix_type_ != "sparse" && matrix_type_ != "dense")) {
      file_.fail("this JSON is no BIOM 1.0 table: it lacks data, shape or matrix_type");
    }
    if (shape_[0] != contents_.bin_names.names.size() || shape_[1] != spool_.names.appended()) {
      file_.fail(fmt::format("the shape claims {} features and {} samples, but {} and {} are listed; export it again",
                             shape_[0], shape_[1], contents_.bin_names.names.size(), spool_.names.appended()));
    }
    if (!options_.labels.empty() && std::ranges::count(contents_.facts, options_.labels) == 0) {
      file_.fail(fmt::format("no sample has the metadata {}; give the sample metadata to `{}labels_file`",
                             shown(options_.labels), options_.setting_prefix));
    }
    contents_.bins = contents_.bin_names.names.size();
    contents_.rows = spool_.names.appended();
    contents_.sparse = contents_.samples_in_columns = contents_.fixed_sides = true;
    if (!has_taxonomy_) contents_.bin_names.descriptions.clear();
    check_shape(options_.path, contents_.rows, static_cast<int64_t>(contents_.bins));
    reading_data_ = true;  // a second pass, as the keys come in any order
    parse();
    if (matrix_type_ == "dense" && entries_ != contents_.bins) fail_entry("is not the last of its shape");
    return std::move(contents_);
  }

  bool null() override { return in_data() ? fail_entry("holds null or NaN") : true; }
  bool boolean(bool value) override { return text(value ? "true" : "false"); }
  bool number_integer(number_integer_t value) override { return number(static_cast<double>(value)); }
  bool number_unsigned(number_unsigned_t value) override { return number(static_cast<double>(value)); }
  bool number_float(number_float_t value, const string_t&) override { return number(value); }
  bool string(string_t& value) override { return text(value); }
  bool binary(binary_t&) override { return true; }
  bool start_object(size_t) override { return in_data() ? fail_entry("is not a list") : start(); }
  bool start_array(size_t) override { return start(); }
  bool end_object() override { return end(); }
  bool end_array() override { return end(); }

  bool key(string_t& name) override {
    if (depth_ == 1) section_ = name;
    if (depth_ == 3) field_ = name;
    if (depth_ == 4) metadata_key_ = name;
    has_data_ = has_data_ || section_ == "data";
    return true;
  }

  bool parse_error(size_t position, const std::string&, const nlohmann::detail::exception&) override {
    file_.fail(fmt::format("the JSON is damaged or truncated at byte {}; export or copy it again", position));
  }

 private:
  void parse() {
    InputFile file(options_.path);
    FileBuffer buffer(file);
    std::istream stream(&buffer);
    nlohmann::json::sax_parse(stream, this);
  }

  bool in_data() const { return reading_data_ && depth_ > 0 && section_ == "data"; }
  bool fail_entry(std::string_view fault) const {
    file_.fail(fmt::format("item {} of data {}; export the table again", entries_, fault));
  }

  bool start() {
    if (++depth_ > 64) file_.fail("the JSON is nested too deeply to be a BIOM table");
    if (depth_ == 3) {
      numbers_.clear();
      id_.clear();
      detail_.clear();
      facts_.clear();
    }
    return true;
  }

  bool end() {
    if (depth_-- != 3) return true;
    if (in_data()) add_entry();
    if (reading_data_) return true;
    if (section_ == "rows") {
      contents_.bin_names.names.emplace_back(file_.name(id_));
      contents_.bin_names.descriptions.emplace_back(file_.name(detail_));
    } else if (section_ == "columns") {
      spool_.names.append(file_.name(id_));
      spool_.add_facts(facts_);
    }
    return true;
  }

  bool number(double value) {
    if (in_data()) {
      if (depth_ != 3 || numbers_.size() > contents_.rows + 3) fail_entry("does not fit the shape");
      numbers_.push_back(value);
    } else if (!reading_data_ && section_ == "shape" && shape_.size() < 3) {
      shape_.push_back(value);
    } else if (!reading_data_ && section_ != "data") {
      text(label_of_number(value));
    }
    return true;
  }

  bool text(const std::string& value) {
    if (in_data()) fail_entry("holds text");
    // R puts each single value in a list, one level deeper.
    if (depth_ <= 2 && section_ == "matrix_type" && !reading_data_) matrix_type_ = value;
    if ((depth_ == 3 || depth_ == 4) && field_ == "id") id_ = value;
    if (depth_ < 4 || field_ != "metadata") return true;
    if (section_ == "rows" && is_one_of(metadata_key_, {"taxonomy"})) {
      append_rank(detail_, trimmed(value));
      has_taxonomy_ = true;
    } else if (section_ == "columns" && !reading_data_) {
      std::vector<std::string>& keys = contents_.facts;
      const size_t place = std::ranges::find(keys, metadata_key_) - keys.begin();
      if (place == max_columns) file_.fail(fmt::format("the samples have over {} kinds of metadata", max_columns));
      if (place == keys.size()) keys.emplace_back(file_.name(metadata_key_));
      facts_.resize(std::max(facts_.size(), place + 1));
      append_rank(facts_[place], label_of_cell(value));
    }
    return true;
  }

  void add_entry() {
    if (matrix_type_ == "dense") {
      if (entries_ >= contents_.bins || numbers_.size() != contents_.rows) fail_entry("does not fit the shape");
      spool_.add_column(entries_, {numbers_});
    } else {
      const auto fits = [&](int axis) {
        return numbers_[axis] >= 0 && numbers_[axis] < shape_[axis] && numbers_[axis] == std::floor(numbers_[axis]);
      };
      if (numbers_.size() != 3 || !fits(0) || !fits(1)) fail_entry("is not [row, column, value] within the shape");
      spool_.add_entry(static_cast<int64_t>(numbers_[1]), static_cast<size_t>(numbers_[0]), numbers_[2]);
    }
    ++entries_;
  }

  Spool& spool_;
  const ReadOptions& options_;
  InputFile file_;
  Contents contents_;
  int depth_ = 0;
  bool reading_data_ = false, has_data_ = false, has_taxonomy_ = false;
  std::string section_, field_, metadata_key_, matrix_type_;
  std::string id_, detail_;         // of the present feature or sample; a feature's taxonomy
  std::vector<std::string> facts_;  // of the present sample
  std::vector<double> shape_, numbers_;
  size_t entries_ = 0;
};

}  // namespace

Contents read_biom_json(Spool& spool, const ReadOptions& options) { return BiomEvents(spool, options).read(); }

}  // namespace aitch
