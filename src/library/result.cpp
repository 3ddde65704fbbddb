#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <filesystem>
#include "aitch/result.hpp"
#include "core/error.hpp"
#include "store/bundle_contents.hpp"
#include "store/collection.hpp"

namespace aitch {

namespace {

const Bundle& arrays_of(const Result& result) {
  const Result::State& state = result.state();
  if (state.own) return *state.own;
  throw InputError(state.name() + " has its datasets in parts; ask one of those");
}

}  // namespace

Result::Result(const Result& result, const char* kind) : Result(result) {
  if (!state_->own)
    throw InputError(fmt::format("{} is a folder, where a file of kind '{}' is needed", state_->name(), kind));
  state_->own->of_kind(kind);
}

std::string Result::kind() const {
  return state_->own ? state_->own->kind() : state_->collection->summary()["kind"].get<std::string>();
}

std::string Result::summary() const {
  return state_->own ? to_text(state_->own->summary()) : state_->collection->summary_text;
}

Result Result::part(const std::string& name) const {
  if (!state_->collection) throw InputError(state_->name() + " has no parts");
  return State{state_->collection->part(name), nullptr, state_->given_rows, state_->rank, state_->ranks}.result();
}

bool Result::has(const std::string& name) const { return arrays_of(*this).has(name); }

std::vector<int64_t> Result::shape(const std::string& name) const { return arrays_of(*this).shape(name); }

Result::Type Result::type(const std::string& name) const {
  constexpr std::array types{Type::int32, Type::int32, Type::int64, Type::float32, Type::float64, Type::text};
  return types.at(static_cast<size_t>(arrays_of(*this).contents().array(name).element));
}

std::vector<double> Result::attribute(const std::string& name, const std::string& object) const {
  return arrays_of(*this).number_attribute(name, object);
}

template <class T>
std::vector<T> Result::array(const std::string& name) const {
  return arrays_of(*this).read<T>(name);
}

template <class T>
std::vector<T> Result::rows(const std::string& name) const {
  return arrays_of(*this).read<T>(name, state_->my_rows(shape(name).at(0)));
}

#define AITCH_READS(T)                                             \
  template std::vector<T> Result::array(const std::string&) const; \
  template std::vector<T> Result::rows(const std::string&) const;
AITCH_READS(int32_t)
AITCH_READS(int64_t)
AITCH_READS(float)
AITCH_READS(double)

std::vector<std::string> Result::names(const std::string& name) const { return arrays_of(*this).read_names(name); }

Result Result::in_memory() const {
  const auto copy = std::make_shared<State>(*state_);
  if (copy->own) copy->own = copy->own->in_memory();
  if (copy->collection) {
    Collection collection = *copy->collection;
    for (auto& [name, part] : collection.parts) part = part.in_memory();
    collection.in_folder = false;
    collection.folder.clear();
    copy->collection = std::make_shared<Collection>(std::move(collection));
  }
  return Result(copy);
}

SavedIndex::SavedIndex(const Result& result) : Result(result) {
  const State& given = state();
  if (!given.own && given.collection->in_folder && !std::filesystem::exists(given.name() + "/index.h5")) {
    throw InputError(given.name() + " holds no index.h5; give the folder of aitch atlas, or a file from aitch index");
  }
  given.bundle("index").of_kind("index");
}

Neighbors Answers::neighbors() const {
  return {static_cast<size_t>(shape("indices").back()), rows<int64_t>("indices"), rows<float>("distances")};
}

}  // namespace aitch
