#include "decoder/armnn/vocabulary.h"

#include <fmt/format.h>

namespace layerline::armnn {
namespace {

// What 64-bit libstdc++ hashes the well-known labels to, for a stream that never declares them.
constexpr std::array<std::pair<std::uint64_t, StringId Words::*>, 13> usualLabels{{
    {0x909d3eebf6bfcd62, &Words::name},
    {0xc5031b33ccac0e68, &Words::type},
    {0x96e857c526d091b7, &Words::backendId},
    {0xccdad13e4a72da0d, &Words::layer},
    {0xd9f0b6a9af97c96e, &Words::workload},
    {0xea0290c68091f947, &Words::network},
    {0xda5964ee8508c01b, &Words::connection},
    {0xd0893523889c4742, &Words::inference},
    {0x8d2ac15ccaa455b3, &Words::workloadExecution},
    {0xc135b893a52252f6, &Words::index},
    {0xfd94d6a03f278213, &Words::child},
    {0x8192f722ec25eca4, &Words::executionOf},
    {0xebab89e049576b4c, &Words::processId},
}};
constexpr Guid usualStartClass{0xee499457a86532ef};
constexpr Guid usualEndClass{0x960c28b8cccdcd90};

} // namespace

Vocabulary::Vocabulary(TraceBuilder &builder) : words{builder}, m_builder(builder)
{
    for (const auto &[guid, word] : usualLabels)
        define(Guid{guid}, words.*word, false);
    define(usualStartClass, words.startOfLife, true);
    define(usualEndClass, words.endOfLife, true);
}

bool Vocabulary::define(Guid guid, StringId text, bool isClass)
{
    if (isClass && (text == words.startOfLife || text == words.endOfLife))
        (text == words.startOfLife ? m_executionWords.startOfLife : m_executionWords.endOfLife) = guid;
    else if (text == words.type)
        m_executionWords.type = guid;
    else if (text == words.workloadExecution)
        m_executionWords.workloadExecution = guid;
    else if (text == words.child)
        m_executionWords.child = guid;
    else if (text == words.executionOf)
        m_executionWords.executionOf = guid;
    m_recent.put(guid, text);
    return m_texts.insert_or_assign(guid, text).second;
}

bool Vocabulary::declareLabel(Guid guid, std::string_view text)
{
    // The same label is declared again and again.
    if (const auto known = find(guid); known && m_builder.text(*known) == text)
        return false;
    return define(guid, m_builder.intern(text), false);
}

bool Vocabulary::declareClass(Guid guid, std::optional<StringId> name)
{
    if (name)
        return define(guid, *name, true);
    // 20.02 has no names: the first class declared is the start of life and the second its end.
    if (m_unnamedClasses.size() < 2 && std::ranges::count(m_unnamedClasses, guid) == 0) {
        m_unnamedClasses.push_back(guid);
        return define(guid, m_unnamedClasses.size() == 1 ? words.startOfLife : words.endOfLife, true);
    }
    return !find(guid) && define(guid, m_builder.intern(fmt::format("class {:#x}", raw(guid))), true);
}

void Vocabulary::inventLabel(Guid guid)
{
    define(guid, m_builder.intern(fmt::format("<lost label {:#x}>", raw(guid))), false);
}

} // namespace layerline::armnn
