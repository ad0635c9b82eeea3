#pragma once

#include "model/base/types.h"

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace layerline {

// Kinds are part of `summary --json`. A reader may add its own; these are the ones that formats share.
namespace problem {
constexpr std::string_view truncated = "truncated";
constexpr std::string_view lostData = "lost-data";
constexpr std::string_view damaged = "damaged";
constexpr std::string_view endBeforeStart = "end-before-start";
constexpr std::string_view limit = "limit";
constexpr std::string_view unmatchedEnd = "unmatched-end";
constexpr std::string_view unfinished = "unfinished";
} // namespace problem

// Something wrong with the input that cost a part of it, or that makes a part of it doubtful.
struct Problem {
    std::string kind;
    std::uint64_t count = 1;
    std::optional<ByteOffset> offset; // Of the first occurrence, after decompression.
    std::string message;

    // Any trace of a running system starts and ends inside some spans, which is no cause for alarm.
    bool isSerious() const { return kind != problem::unmatchedEnd && kind != problem::unfinished; }
    bool operator==(const Problem &) const = default;
};

// Stays short however bad the input: a repeated message only counts, and so does a kind's twenty-first.
class ProblemList
{
public:
    void report(std::string_view kind, std::optional<ByteOffset> offset, std::string_view message,
                std::uint64_t count = 1);
    bool has(std::string_view kind) const;
    const std::vector<Problem> &all() const { return m_problems; }

private:
    std::vector<Problem> m_problems;
};

// Why nothing usable came of a request: the cause, and what to do about it.
struct Refusal {
    std::string message;
};

} // namespace layerline
