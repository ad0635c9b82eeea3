#pragma once

#include "model/tables/table.h"

#include <ostream>

// What the HTML reports share. A page loads nothing and runs nothing.
namespace layerline::report {

std::string tagged(std::string_view tag, std::string_view text, std::string_view attributes = {});
void writeTable(std::ostream &out, const Table &table,
                const std::function<std::string_view(std::size_t)> &classOf = {});
void beginPage(std::ostream &out, std::string_view title, std::string_view subtitle);
void endPage(std::ostream &out);

} // namespace layerline::report
