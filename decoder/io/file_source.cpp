#include "decoder/io/file_source.h"

#include "decoder/io/archive_member.h"
#include "model/platform/files.h"

#include <fmt/format.h>

#include <cstring>

namespace layerline {

Result<std::unique_ptr<FileSource>> FileSource::open(const std::filesystem::path &path)
{
    if (std::error_code ignored; path != "-" && std::filesystem::is_directory(path, ignored))
        return refuse("This is a folder. Choose a capture file inside it.");
    std::FILE *file = openToRead(path);
    if (!file)
        return refuse(fmt::format("{}. Check the name, and that you may read the file.", std::strerror(errno)));
    return std::make_unique<FileSource>(file);
}

std::unique_ptr<FileSource> FileSource::of(Bytes content)
{
    return std::make_unique<FileSource>(openToRead(content));
}

FileSource::FileSource(std::FILE *file) : m_file(file, std::fclose), m_size(sizeOfOrdinaryFile(file))
{
    m_stages.push_back({[this, file](Space space) {
        const std::size_t count = std::ferror(file) ? 0 : std::fread(space.data(), 1, space.size(), file);
        if (std::ferror(file))
            fail(problem::truncated, m_stages.front().produced + count,
                 fmt::format("The rest of the file could not be read: {}.", std::strerror(errno)));
        return count;
    }});
    decompress();
    if (ArchiveMember::isArchive(asText(m_stages.back().peek()))) {
        unpack();
        decompress();
    }
    if (startsWith({"\xFF\xFE", "\xFE\xFF"}))
        undo(Codec::Utf16);
    else if (startsWith({"\xEF\xBB\xBF"}))
        m_stages.back().unread = m_stages.back().unread.subspan(3);
}

Bytes &FileSource::Stage::peek()
{
    constexpr std::size_t fewestBytes = 512;
    constexpr std::size_t usualBytes = std::size_t{128} << 10;
    for (std::size_t count = 1; count > 0 && unread.size() < fewestBytes; produced += count) {
        std::ranges::copy(unread, storage->begin());
        count = produce(Space(*storage).subspan(unread.size(), usualBytes));
        unread = Bytes(*storage).first(unread.size() + count);
    }
    return unread;
}

std::size_t FileSource::Stage::fill(Space space)
{
    constexpr std::size_t longestCharacter = 4;
    std::size_t filled = 0;
    for (std::size_t count = 1; count > 0 && filled < space.size(); filled += count) {
        if (unread.empty() && space.size() - filled >= longestCharacter) {
            produced += count = produce(space.subspan(filled));
        } else {
            count = std::min(space.size() - filled, (unread.empty() ? peek() : unread).size());
            std::copy_n(unread.begin(), count, &space[filled]);
            unread = unread.subspan(count);
        }
    }
    return filled;
}

bool FileSource::startsWith(std::initializer_list<std::string_view> signs)
{
    const std::string_view head = asText(m_stages.back().peek());
    return std::ranges::any_of(signs, [&](std::string_view sign) { return head.starts_with(sign); });
}

void FileSource::decompress()
{
    if (startsWith({"\x1f\x8b"}))
        undo(Codec::Gzip);
    else if (startsWith({"\x28\xb5\x2f\xfd", "\x50\x2a\x4d\x18"})) // The second is pzstd's start.
        undo(Codec::Zstd);
}

void FileSource::undo(Codec codec)
{
    Stage &from = m_stages.back();
    Stage &stage = m_stages.emplace_back();
    stage.produce = [this, &from, &stage, transcoder = std::shared_ptr(Transcoder::make(codec))](Space space) {
        return transcode(from, *transcoder, stage.produced, space);
    };
}

void FileSource::unpack()
{
    Stage &from = m_stages.back();
    const auto member = std::make_shared<ArchiveMember>([&from] { return std::exchange(from.peek(), {}); });
    m_memberName = member->name();
    Stage &stage = m_stages.emplace_back();
    stage.produce = [this, member, &stage](Space space) {
        // A call that fails does not say how much it wrote, so each is asked for little.
        const std::size_t count = expandsTooFar(stage.produced)
                                      ? 0
                                      : member->read(space.first(std::min<std::size_t>(space.size(), 32 << 10)));
        if (member->complaint()) {
            fail(problem::damaged, stage.produced,
                 fmt::format("The archive cannot be read to its end ({}).", *member->complaint()));
        } else if (member->secondName()) {
            fail(severalFiles, stage.produced,
                 fmt::format("The archive holds several files, such as {} and {}. Unpack it, and open the capture.",
                             member->name(), *member->secondName()));
        }
        return count;
    };
}

bool FileSource::expandsTooFar(ByteOffset offset)
{
    if (offset <= freelyExpandedBytes + maxExpansion * m_stages.front().used())
        return false;
    fail(problem::limit, offset,
         fmt::format("The compressed data expands more than {} times, which no capture does, so the rest was not "
                     "read. If you trust the file, decompress it first.",
                     maxExpansion));
    return true;
}

std::size_t FileSource::transcode(Stage &from, Transcoder &transcoder, ByteOffset offset, Space whole)
{
    if (expandsTooFar(offset))
        return 0;
    Space space = whole;
    while (space.size() == whole.size() && !transcoder.hasFailed &&
           !(from.peek().empty() && transcoder.isBetweenFrames)) {
        const std::size_t before = from.unread.size();
        if (const std::optional<std::string> complaint = transcoder.run(from.unread, space)) {
            transcoder.hasFailed = true;
            fail(problem::damaged, offset + whole.size() - space.size(),
                 fmt::format("The compressed data is damaged ({}). Nothing after this point could be read, and what "
                             "came before may be wrong.",
                             *complaint));
        } else if (from.unread.size() == before && space.size() == whole.size()) {
            if (!transcoder.isBetweenFrames)
                fail(problem::truncated, offset, "The compressed data is cut short.");
            break;
        }
    }
    return whole.size() - space.size();
}

// Later stages fail because the first did.
void FileSource::fail(std::string_view kind, ByteOffset offset, std::string message)
{
    if (!m_failure)
        m_failure = {std::string(kind), 1, offset, std::move(message)};
}

std::optional<double> FileSource::fractionRead() const
{
    if (!m_size)
        return std::nullopt;
    return std::min(1.0, static_cast<double>(m_stages.front().used()) / static_cast<double>(*m_size));
}

Bytes FileSource::next()
{
    m_latestBlock = (m_latestBlock + 1) % m_blocks.size();
    std::unique_ptr<Storage> &block = m_blocks[m_latestBlock];
    if (!block)
        block = std::make_unique_for_overwrite<Storage>();
    return Bytes(*block).first(m_stages.back().fill(*block));
}

} // namespace layerline
