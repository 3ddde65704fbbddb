#include "store/sealed_text.hpp"

#include <fstream>
#include <sstream>

#include <fmt/core.h>

#include "core/hash.hpp"

namespace aitch {
namespace {

constexpr std::string_view markup_mark = "<!-- aitch checksum ", json_mark = ",\n \"aitch_checksum\": \"";

}  // namespace

std::string sealed_markup(const std::string& text) {
  return fmt::format("{}{}{:016x} -->\n", text, markup_mark, digest(text).low);
}

std::string sealed_json(const std::string& text) {
  const std::string members = text.substr(0, text.find_last_not_of(" \n", text.rfind('}') - 1) + 1);
  return fmt::format("{}{}{:016x}\"\n}}\n", members, json_mark, digest(members).low);
}

Seal seal_of(const std::string& text) {
  if (const size_t mark = text.rfind(markup_mark); mark != std::string::npos && !text.starts_with('{')) {
    return sealed_markup(text.substr(0, mark)) == text ? Seal::whole : Seal::broken;
  }
  if (text.find("\"aitch_checksum\"") == std::string::npos) return Seal::none;
  return sealed_json(text.substr(0, text.rfind(json_mark)) + "}") == text ? Seal::whole : Seal::broken;
}

std::string contents_of(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return std::move(text).str();
}

}  // namespace aitch
