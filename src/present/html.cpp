#include "present/html.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <boost/algorithm/string/replace.hpp>

#include "assets/page.css.hpp"
#include "table/formats/text.hpp"

namespace aitch::report {

Html escaped(std::string_view text, size_t most_bytes) {
  size_t kept = std::min(text.size(), most_bytes);
  while (kept > 0 && kept < text.size() && (text[kept] & 0xC0) == 0x80) --kept;  // not within a character
  Html html;
  for (const char letter : text.substr(0, kept)) {
    if (std::string_view("<>&\"'").find(letter) != std::string_view::npos) {
      html += fmt::format("&#{};", static_cast<int>(letter));
    } else {
      html += static_cast<unsigned char>(letter) < ' ' ? ' ' : letter;
    }
  }
  // Isolated, so that a right-to-left name does not reorder the text around it.
  const bool ascii = std::ranges::all_of(html, [](char letter) { return (letter & 0x80) == 0; });
  if (kept < text.size()) html += "…";
  return ascii ? html : "&#x2068;" + html + "&#x2069;";
}

Html escaped_for_xml(std::string_view text, size_t most_bytes) {
  Html html = escaped(text, most_bytes);
  for (const char* forbidden : {"\xEF\xBF\xBE", "\xEF\xBF\xBF"}) boost::replace_all(html, forbidden, "?");
  return html;
}

std::string whole_percent(double share) { return fmt::format("{:.0f}%", 100 * share); }

std::string counted(double number) { return grouped_digits(number); }

std::string percent(Field mean, Field error, bool with_sign) {
  return fmt::format("{}{:.1f} ± {:.1f}", with_sign && mean.number() >= 0 ? "+" : "", 100 * mean.number(),
                     100 * error.number());
}

Html element(std::string_view tag, const Html& content, std::string_view attributes) {
  return content.empty() ? ""
                         : fmt::format("<{0}{1}{2}>{3}</{0}>", tag, attributes.empty() ? "" : " ", attributes, content);
}

Html section(std::string_view id, std::string_view heading, const Html& content) {
  return content.empty() ? "" : fmt::format("<section id={}><h2>{}</h2>{}</section>\n", id, heading, content);
}

Html figure(const Html& content, const Html& caption) {
  return content.empty() ? "" : element("figure", content + element("figcaption", caption));
}

Html table(std::string_view alignment, const std::vector<Html>& headings, const std::vector<std::vector<Html>>& rows) {
  if (rows.empty()) return {};
  const auto line = [&](const char* tag, const std::vector<Html>& cells) {
    Html html = "<tr>";
    for (size_t i = 0; i < cells.size(); ++i) {
      html += fmt::format("<{0}{1}>{2}</{0}>", tag, alignment[i] == 'r' ? " class=r" : "", cells[i]);
    }
    return html + "</tr>\n";
  };
  Html html = line("th", headings);
  for (const std::vector<Html>& row : rows) html += line("td", row);
  return element("div", element("table", html), "class=scroll");
}

Html tile(const Html& value, const Html& meaning) {
  return element("div", element("b", value) + meaning, "class=tile");
}

Html page(const Html& title, const Html& body, std::string_view more_style, std::string_view script) {
  return fmt::format(R"(<!DOCTYPE html>
<html lang=en><head><meta charset=utf-8>
<meta http-equiv=Content-Security-Policy content="default-src 'none'; style-src 'unsafe-inline'{}">
<meta name=viewport content="width=device-width,initial-scale=1">
<meta name=generator content="aitch {}"><meta name=format_version content=1>
<title>{}</title><style>{}{}</style></head>
<body>{}{}</body></html>
)",
                     script.empty() ? "" : "; script-src 'unsafe-inline'", AITCH_VERSION, title, assets::page_css,
                     more_style, body, element("script", Html(script)));
}

}  // namespace aitch::report
