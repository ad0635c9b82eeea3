#include "model/storage/string_pool.h"

#include <absl/container/flat_hash_map.h>

namespace layerline {

struct StringPool::Index : absl::flat_hash_map<std::string_view, StringId> {
};

StringPool::StringPool() : m_bytes(std::make_shared<std::pmr::monotonic_buffer_resource>())
{
    m_texts.append({});
}

StringPool::~StringPool() = default;

StringId StringPool::intern(std::string_view text)
{
    if (text.empty())
        return StringId::Empty;
    if (!m_index)
        m_index = std::make_unique<Index>();
    if (const auto known = m_index->find(text); known != m_index->end())
        return known->second;
    auto *copy = static_cast<char *>(m_bytes->allocate(text.size(), 1));
    std::ranges::copy(text, copy);
    const auto id = toId<StringId>(m_texts.endRow());
    m_texts.append({copy, text.size()});
    try {
        m_index->emplace(m_texts.back(), id);
    } catch (const std::bad_alloc &) {
        // Abseil's table is unsound once it has failed to grow, even for its destructor.
        [[maybe_unused]] const Index *abandoned = m_index.release();
        throw;
    }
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
