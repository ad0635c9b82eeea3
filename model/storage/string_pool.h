#pragma once

#include "model/base/types.h"
#include "model/storage/column.h"

#include <memory_resource>
#include <string_view>

namespace layerline {

class StringTable
{
public:
    std::string_view operator[](StringId id) const { return m_texts[raw(id)]; }
    std::size_t size() const { return m_texts.size(); }

private:
    friend class StringPool;
    ColumnView<std::string_view> m_texts;
    std::shared_ptr<const std::pmr::memory_resource> m_bytes; // Held only to keep the texts alive.
};

// Gives each distinct text one id. Texts never move, so the views it hands out last as long as the pool or a table.
class StringPool
{
public:
    StringPool();
    ~StringPool();

    StringId intern(std::string_view text);
    std::string_view operator[](StringId id) const { return m_texts[raw(id)]; }
    StringTable table() const;

private:
    struct Index;
    std::unique_ptr<Index> m_index; // Keeps abseil's headers out of every file that reads a trace.
    Column<std::string_view> m_texts;
    std::shared_ptr<std::pmr::monotonic_buffer_resource> m_bytes;
};

} // namespace layerline
