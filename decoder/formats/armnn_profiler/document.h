#pragma once

#include "decoder/formats/armnn_profiler/profile.h"

namespace layerline::profiler {

// An object of the profiler's JSON, with members in the file's order and repeated keys kept.
struct Object {
    std::string key; // Empty in a list.
    std::vector<Attribute> texts;
    std::vector<double> raw; // Printed from doubles, so doubles hold them exactly.
    std::vector<Object> children;

    std::string_view text(std::string_view name) const;
};

// The document has one tree for all inferences, with a list of values in each measurement. This takes them apart.
// What is doubtful goes to `problems`.
Profile readProfile(const Object &document, bool isWhole, StringPool &labels, ProblemList &problems);
// The same for a fragment. If it starts among the workloads, its runs lack their own times.
Profile readFragment(Object fragment, StringPool &labels, ProblemList &problems);

// Builds the "ArmNN" object from its lines. No JSON library will do: the profiler leaves labels unescaped, repeats keys
// and misplaces commas, and its output is mixed with other lines of a log.
class DocumentParser
{
public:
    // For a document whose top is missing. Its outermost objects become members of a root that never closes.
    static DocumentParser forFragment();
    bool isFragment() const { return m_isFragment; }

    // Whether a line, without its log prefix, could be a part of the document.
    bool accepts(std::string_view line) const;
    // Nearly every line is one number of a list. Takes such a line as addLine() would, and returns false for any other.
    bool addValueLine(std::string_view line);
    // Returns how much of the line it used, which is all of it unless the document ended there.
    std::size_t addLine(std::string_view line);

    bool isClosed() const { return m_isClosed; }
    bool isDamaged() const { return m_isDamaged; }
    // What there was too much of, if that is why it is closed.
    const std::optional<std::string> &excess() const { return m_excess; }
    // Closes whatever is still open.
    Object take();
    // What has been read so far, with only the first values of each list.
    Object peek(std::size_t values) const;

private:
    void addText(std::string text, bool isKey);
    void addValue(double value);
    // False if one more would be too many, which closes the document.
    bool hasRoom(std::size_t count, std::size_t limit, std::string_view things);
    void open();
    void close();

    std::vector<Object> m_open;
    Object m_root;
    std::optional<std::string> m_key;
    std::string m_brokenLabel; // The lines so far of a label that has line ends in it.
    bool m_isFragment = false;
    bool m_isInRaw = false;
    bool m_isClosed = false;
    bool m_isDamaged = false;
    std::optional<std::string> m_excess;
    std::size_t m_memberCount = 0;
    std::size_t m_valueCount = 0;
};

// The key of a line that is just `"<label>_#<N>": {`, whatever the label holds.
std::optional<std::string_view> soleEventKey(std::string_view line);
// "Execute_#4" is the label "Execute" and the number 4.
std::pair<std::string_view, std::optional<std::uint64_t>> splitKey(std::string_view key);

} // namespace layerline::profiler
