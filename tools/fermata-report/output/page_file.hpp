// Puts the page on disk without harm to what is there.
#pragma once

#include <string>
#include <vector>

namespace fermata::report {

// `--html gc.log*`, with the page's name forgotten, must not destroy the first log. Throws
// std::runtime_error.
void refuse_to_overwrite_a_log(const std::string& path, const std::vector<std::vector<std::string>>& logs);

// If it fails, an earlier page stays as it was. Throws std::runtime_error.
void write_page(const std::string& path, const std::string& page);

}  // namespace fermata::report
