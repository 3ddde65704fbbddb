#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "present/field.hpp"

namespace aitch::report {

/// Markup. Text from a summary becomes this only through escaped().
using Html = std::string;

/// Cut short, with an ellipsis, past `most_bytes`.
Html escaped(std::string_view text, size_t most_bytes = 2000);
inline Html escaped(Field field, size_t most_bytes = 2000) { return escaped(field.text(), most_bytes); }
inline constexpr size_t name_bytes = 90;

/// The same for SVG files, which an XML parser reads.
Html escaped_for_xml(std::string_view text, size_t most_bytes);

/// Such as "60,000".
std::string counted(double number);
inline std::string counted(Field field) { return counted(field.number()); }
/// Such as "62%".
std::string whole_percent(double share);
/// A share and its error, in percent: "62.2 ± 0.9".
std::string percent(Field mean, Field error, bool with_sign = false);

// Each of these gives nothing if it has nothing to hold.

Html element(std::string_view tag, const Html& content, std::string_view attributes = {});
Html section(std::string_view id, std::string_view heading, const Html& content);
Html figure(const Html& content, const Html& caption);
/// `alignment` has an l or an r for each column.
Html table(std::string_view alignment, const std::vector<Html>& headings, const std::vector<std::vector<Html>>& rows);

/// One large figure over its meaning.
Html tile(const Html& value, const Html& meaning);
inline Html side_by_side(const Html& parts) { return element("div", parts, "class=across"); }
inline Html note(const Html& text) { return element("p", text, "class=note"); }

/// The page may run `script`, and can fetch nothing.
Html page(const Html& title, const Html& body, std::string_view more_style = {}, std::string_view script = {});

}  // namespace aitch::report
