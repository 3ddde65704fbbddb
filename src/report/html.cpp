#include "report/html.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace aitch::report {
namespace {

constexpr const char* style = R"(
:root{color-scheme:light dark;--ink:#1c2430;--soft:#566070;--line:#dde2e8;--paper:#fff;--wash:#f3f6f9;--mark:#1f66b0;
--up:#14733f;--down:#b23a1d}
@media(prefers-color-scheme:dark){:root{--ink:#e4e8ee;--soft:#a2acba;--line:#39414d;--paper:#161a20;--wash:#20262e;
--mark:#72b0f0;--up:#66cf94;--down:#f39678}}
body{font:15px/1.45 system-ui,sans-serif;color:var(--ink);background:var(--paper);max-width:66rem;margin:0 auto;
padding:1.2rem 1.2rem 3rem;overflow-wrap:anywhere}
h1{font-size:1.45rem;margin:0}h2{font-size:1.12rem;margin:1.7rem 0 .5rem;padding-top:.8rem;border-top:1px solid var(--line)}
p{margin:.45rem 0}.lead{font-size:1.1rem}.note,figcaption,footer{color:var(--soft);font-size:.87rem}footer{margin-top:2rem}
.across{display:flex;flex-wrap:wrap;gap:.7rem 1.2rem;margin:.7rem 0}.across>*{flex:1 1 14rem;min-width:0}
.tile{background:var(--wash);border-radius:6px;padding:.5rem .8rem;color:var(--soft);font-size:.87rem}
.tile b{display:block;font-size:1.3rem;color:var(--ink)}.warning{border-left:3px solid var(--down);padding-left:.6rem}
figure{margin:0}.chart{width:100%;max-width:24rem}.map{width:100%;max-width:32rem}
#clusters .scroll{flex:2 1 22rem}#clusters figure{flex:1 1 20rem}#clusters td:nth-child(3){min-width:8rem}
.scroll{overflow-x:auto}table{border-collapse:collapse;width:100%;font-size:.9rem;font-variant-numeric:tabular-nums}
th,td{padding:.2rem .5rem;border-bottom:1px solid var(--line);text-align:left}td{min-width:4.5rem}
th{color:var(--soft);font-weight:600;overflow-wrap:normal}.r{text-align:right;white-space:nowrap;min-width:0}
.up{color:var(--up)}.down{color:var(--down)}mark{background:none;color:var(--mark);font-weight:700}
.bar{display:block;height:.6rem;min-width:1px;background:currentColor;border-radius:2px}
.dot{display:inline-block;width:.7rem;height:.7rem;border-radius:50%;margin-left:.4rem}
summary{cursor:pointer;margin:.5rem 0;color:var(--mark)}
svg text{fill:var(--soft);font-size:11px}svg line{stroke:var(--line)}polyline{fill:none;stroke:var(--mark);stroke-width:2}
.map path{stroke-width:5;stroke-linecap:round;opacity:.75}
.map text{fill:var(--ink);font-size:13px;font-weight:700;stroke:var(--paper);stroke-width:3;paint-order:stroke}
)";

}  // namespace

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

std::string counted(Field field) {
  std::string digits = fmt::format("{:.0f}", field.number());
  for (size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, 1, ',');
  return digits;
}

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

Html page(const Html& title, const Html& body) {
  return fmt::format(R"(<!DOCTYPE html>
<html lang=en><head><meta charset=utf-8>
<meta http-equiv=Content-Security-Policy content="default-src 'none'; style-src 'unsafe-inline'">
<meta name=viewport content="width=device-width,initial-scale=1">
<meta name=generator content="aitch {}"><meta name=format_version content=1>
<title>{}</title><style>{}</style></head>
<body>{}</body></html>
)",
                     AITCH_VERSION, title, style, body);
}

}  // namespace aitch::report
