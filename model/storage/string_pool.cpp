#include "model/storage/string_pool.h"

#include <absl/container/flat_hash_map.h>

namespace layerline {

struct StringPool::Index : absl::flat_hash_map<std::string_view, StringId> {
};

StringPool::StringPool()
    : m_index(std::make_unique<Index>()), m_bytes(std::make_shared<std::pmr::monotonic_buffer_resource>())
{
    m_texts.append({});
}

StringPool::~StringPool() = default;

StringId StringPool::intern(std::string_view text)
{
    if (text.empty())
        return StringId::Empty;

    if (const auto known = m_index->find(text); known != m_index->end())
        return known->second;
    auto *copy = static_cast<char *>(m_bytes->allocate(text.size(), 1));
    std::ranges::copy(text, copy);
    const auto id = toId<StringId>(m_texts.endRow());
    m_texts.append({copy, text.size()});
    m_index->emplace(m_texts.back(), id);
    return id;
}

StringTable StringPool::table() const
{
    StringTable table;
    table.m_texts = m_texts.view();
    table.m_bytes = m_bytes;
    return table;
}

} // namespace layerline
