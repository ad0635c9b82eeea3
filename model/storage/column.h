#pragma once

#include "model/platform/memory.h"

#include <algorithm>
#include <cassert>
#include <cstddef>
#include <memory>
#include <ranges>
#include <span>
#include <type_traits>
#include <vector>

namespace layerline {

// The rows [firstRow(), endRow()) of a Column, as they were when the view was taken. Copying one costs a pointer, and
// any thread may read it while the column's writer goes on.
template <typename T>
class ColumnView
{
public:
    std::size_t firstRow() const { return m_first; }
    std::size_t endRow() const { return m_end; }
    std::size_t size() const { return m_end - m_first; }
    bool empty() const { return m_first == m_end; }
    bool hasRow(std::size_t row) const { return m_first <= row && row < m_end; }
    auto rows() const { return std::views::iota(m_first, m_end); }
    auto values() const
    {
        return rows() | std::views::transform([this](std::size_t row) -> const T & { return (*this)[row]; });
    }

    const T &operator[](std::size_t row) const
    {
        assert(hasRow(row));
        return m_chunks[row / chunkRows - m_firstChunk].get()[row % chunkRows];
    }
    const T &front() const { return (*this)[m_first]; }
    const T &back() const { return (*this)[m_end - 1]; }

    // The values from `row` on that lie side by side in memory: at least one, and none from `end` on.
    std::span<const T> stretchAt(std::size_t row, std::size_t end) const
    {
        assert(row < end && end <= m_end);
        return {&(*this)[row], std::min(end - row, chunkRows - row % chunkRows)};
    }

    // The first row whose value fails `isBefore`, which must hold for a prefix of the rows.
    template <typename Predicate>
    std::size_t partitionPoint(Predicate isBefore) const
    {
        std::size_t low = m_first;
        for (std::size_t high = m_end; low < high;) {
            const std::size_t middle = low + (high - low) / 2;
            if (isBefore((*this)[middle]))
                low = middle + 1;
            else
                high = middle;
        }
        return low;
    }

protected:
    static constexpr std::size_t chunkRows = std::size_t{1} << 14;
    using Chunk = std::shared_ptr<T>;

    std::shared_ptr<std::vector<Chunk>> m_directory;
    Chunk *m_chunks = nullptr;
    std::size_t m_firstChunk = 0;
    std::size_t m_first = 0;
    std::size_t m_end = 0;
};

// An append-only table column with one writer. A row keeps its number for life.
// Invariant: the writer touches no row and no directory slot that an existing view can reach. Whatever would (growing
// the first chunk or the directory, truncating, dropping) moves on to a fresh directory instead.
template <typename T>
class Column : public ColumnView<T>
{
    static_assert(std::is_trivially_copyable_v<T>);
    using View = ColumnView<T>;
    using typename View::Chunk;
    using View::chunkRows;

public:
    Column() = default;
    Column(Column &&) noexcept = default;
    Column &operator=(Column &&) noexcept = default;
    ~Column() = default;

    View view() const { return *this; }

    void append(const T &value)
    {
        if (m_next == m_limit) [[unlikely]]
            grow();
        std::construct_at(m_next++, value);
        ++this->m_end;
    }

    void appendAll(std::span<const T> values)
    {
        while (!values.empty()) {
            if (m_next == m_limit) [[unlikely]]
                grow();
            const std::size_t count = std::min<std::size_t>(values.size(), m_limit - m_next);
            m_next = std::uninitialized_copy_n(values.begin(), count, m_next);
            this->m_end += count;
            values = values.subspan(count);
        }
    }

    // Where the next rows go, as far as they lie side by side. It may be empty. What is written there counts once it is
    // taken.
    std::span<T> room() { return {m_next, m_limit}; }
    void takeFromRoom(std::size_t count)
    {
        m_next += count;
        this->m_end += count;
    }

    void truncate(std::size_t endRow)
    {
        if (endRow >= this->m_end)
            return;
        this->m_end = std::max(endRow, this->m_first);
        reopenLastChunk();
    }

    // Frees the whole chunks before `row`, once no view holds them.
    void dropBefore(std::size_t row)
    {
        this->m_first = std::clamp(row, this->m_first, this->m_end);
        if (this->m_first / chunkRows > this->m_firstChunk)
            replaceDirectory();
    }

private:
    static Chunk allocate(std::size_t rows)
    {
        return {std::allocator<T>().allocate(rows), [rows](T *chunk) { std::allocator<T>().deallocate(chunk, rows); }};
    }

    // From a huge page only once the column fills one, so that at most half of its memory is spare.
    Chunk allocateWhole()
    {
        constexpr std::size_t chunksInPage = hugePageBytes / (chunkRows * sizeof(T));
        static_assert(chunksInPage > 0);
        if (this->size() * sizeof(T) < hugePageBytes)
            return allocate(chunkRows);
        if (!m_page) {
            m_page = allocateHugePage();
            m_chunksTaken = 0;
        }
        Chunk chunk(m_page, static_cast<T *>(m_page.get()) + m_chunksTaken * chunkRows);
        if (++m_chunksTaken == chunksInPage)
            m_page.reset();
        return chunk;
    }

    [[gnu::noinline]] void grow()
    {
        const std::size_t slot = this->m_end / chunkRows - this->m_firstChunk;
        if (this->m_end < chunkRows || slot >= this->m_directory->size()) {
            reopenLastChunk();
            return;
        }
        this->m_chunks[slot] = allocateWhole();
        m_next = this->m_chunks[slot].get();
        m_limit = m_next + chunkRows;
    }

    // Continues in a private copy of the last chunk. The first chunk starts small: most columns stay tiny.
    void reopenLastChunk()
    {
        const std::size_t used = this->m_end % chunkRows;
        const std::size_t capacity = this->m_end < chunkRows ? std::min(chunkRows, used * 2 + 4) : chunkRows;
        Chunk fresh = allocate(capacity);
        replaceDirectory();
        Chunk &last = this->m_chunks[this->m_end / chunkRows - this->m_firstChunk];
        std::uninitialized_copy_n(last.get(), used, fresh.get());
        last = std::move(fresh);
        m_next = last.get() + used;
        m_limit = last.get() + capacity;
    }

    void replaceDirectory()
    {
        const std::size_t firstChunk = this->m_first / chunkRows;
        const std::size_t needed = this->m_end / chunkRows - firstChunk + 1;
        auto directory = std::make_shared<std::vector<Chunk>>(needed * 2);
        const std::size_t skipped = firstChunk - this->m_firstChunk;
        const std::size_t known = this->m_directory ? this->m_directory->size() : 0;
        for (std::size_t slot = 0; slot < needed && skipped + slot < known; ++slot)
            (*directory)[slot] = this->m_chunks[skipped + slot];
        this->m_directory = std::move(directory);
        this->m_chunks = this->m_directory->data();
        this->m_firstChunk = firstChunk;
    }

    T *m_next = nullptr;
    T *m_limit = nullptr;
    std::shared_ptr<void> m_page; // While it has room for another chunk.
    std::size_t m_chunksTaken = 0;
};

} // namespace layerline
