#include "decoder/io/file_source.h"

#include <fmt/core.h>

namespace layerline {

namespace {

constexpr std::size_t inputBytes = std::size_t{128} << 10;

std::string lastSystemError()
{
    return std::generic_category().message(errno);
}

} // namespace

Result<std::unique_ptr<FileSource>> FileSource::open(const std::filesystem::path &path)
{
    std::error_code error;
    if (std::filesystem::is_directory(path, error))
        return refuse("This is a folder. Choose a capture file inside it.");
    std::unique_ptr<std::FILE, Closer> file(std::fopen(path.c_str(), "rbe"));
    if (!file)
        return refuse(fmt::format("{}. Check the name, and that you may read the file.", lastSystemError()));
    const std::uint64_t size = std::filesystem::file_size(path, error);
    return std::unique_ptr<FileSource>(new FileSource(std::move(file), error ? std::nullopt : std::optional(size)));
}

FileSource::FileSource(std::unique_ptr<std::FILE, Closer> file, std::optional<std::uint64_t> size)
    : m_file(std::move(file)), m_size(size)
{
    refill();
    const std::string_view head = asText(m_unread);
    if (head.starts_with("\x1f\x8b"))
        m_decompressor = Decompressor::make(Codec::Gzip);
    else if (head.starts_with("\x28\xb5\x2f\xfd") || head.starts_with("\x50\x2a\x4d\x18")) // pzstd's start.
        m_decompressor = Decompressor::make(Codec::Zstd);
}

FileSource::~FileSource() = default;

std::span<std::uint8_t> FileSource::readFile(std::span<std::uint8_t> space)
{
    if (m_failure)
        return {};
    const std::size_t count = std::fread(space.data(), 1, space.size(), m_file.get());
    m_bytesRead += count;
    if (std::ferror(m_file.get())) {
        m_failure = {std::string(problem::truncated), 1, m_bytesRead,
                     fmt::format("The rest of the file could not be read: {}.", lastSystemError())};
    }
    return space.first(count);
}

void FileSource::refill()
{
    if (m_unread.empty())
        m_unread = readFile(std::span(*m_input).first(inputBytes));
}

std::size_t FileSource::copyInto(std::span<std::uint8_t> space)
{
    const std::size_t held = std::min(space.size(), m_unread.size());
    std::copy_n(m_unread.begin(), held, space.begin());
    m_unread = m_unread.subspan(held);
    return held + readFile(space.subspan(held)).size();
}

std::size_t FileSource::decompressInto(std::span<std::uint8_t> whole)
{
    if (!m_failure && m_bytesDelivered > freelyExpandedBytes + maxExpansion * (m_bytesRead - m_unread.size())) {
        m_failure = {std::string(problem::limit), 1, m_bytesDelivered,
                     fmt::format("The compressed data expands more than {} times, which no capture does, so the rest "
                                 "was not read. If you trust the file, decompress it first.",
                                 maxExpansion)};
    }
    std::span<std::uint8_t> space = whole;
    while (!space.empty() && !m_failure) {
        refill();
        if (m_unread.empty() && m_decompressor->isBetweenFrames)
            break;
        const std::size_t before = space.size() + m_unread.size();
        const std::optional<std::string> complaint = m_decompressor->run(m_unread, space);
        const ByteOffset offset = m_bytesDelivered + whole.size() - space.size();
        if (complaint) {
            m_failure = {std::string(problem::damaged), 1, offset,
                         fmt::format("The compressed data is damaged ({}). Nothing after this point could be read, and "
                                     "what came before may be wrong.",
                                     *complaint)};
        } else if (space.size() + m_unread.size() == before && !m_decompressor->isBetweenFrames) {
            m_failure = {std::string(problem::truncated), 1, offset, "The compressed data is cut short."};
        }
    }
    return whole.size() - space.size();
}

Bytes FileSource::readInto(std::span<std::uint8_t> space)
{
    const std::size_t count = m_decompressor ? decompressInto(space) : copyInto(space);
    m_bytesDelivered += count;
    return space.first(count);
}

Bytes FileSource::next()
{
    if (!m_output)
        m_output = BlockBuffer::make();
    return readInto(*m_output);
}

std::optional<double> FileSource::fractionRead() const
{
    if (!m_size || *m_size == 0)
        return std::nullopt;
    return std::min(1.0, static_cast<double>(m_bytesRead - m_unread.size()) / static_cast<double>(*m_size));
}

} // namespace layerline
