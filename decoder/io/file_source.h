#pragma once

#include "decoder/io/transcoder.h"

#include <array>
#include <cstdio>
#include <functional>
#include <list>

namespace layerline {

// Compressed content may be this large, plus maxExpansion times its compressed size.
constexpr std::uint64_t freelyExpandedBytes = std::uint64_t{256} << 20;

// The kind of a failure after which what was read must not be used, since it may be the wrong file.
constexpr std::string_view severalFiles = "several-files";

// A file's content in blocks: with gzip, zstd, zip or tar undone, and text in UTF-8 without a byte-order mark. It never
// seeks, so a pipe will do.
class FileSource
{
public:
    // "-" is standard input.
    static Result<std::unique_ptr<FileSource>> open(const std::filesystem::path &path);
    static std::unique_ptr<FileSource> of(Bytes content);
    // Takes the file over.
    explicit FileSource(std::FILE *file);

    // Valid until the next call. Every block but the last holds recognitionBytes; an empty one is the end.
    Bytes next();
    // From now on the latest `count` blocks stay valid.
    void keepBlocks(std::size_t count) { m_blocks.resize(count); }
    // Set when the content ended early because it could not be read or decompressed.
    const std::optional<Problem> &failure() const { return m_failure; }
    // Empty for a pipe.
    std::optional<double> fractionRead() const;
    // Of the file inside, if this is an archive.
    const std::string &memberName() const { return m_memberName; }

private:
    using Space = std::span<std::uint8_t>;
    // Aligned to a page: on AMD processors the kernel copies several times slower to the address that malloc would
    // give.
    struct alignas(4096) Storage : std::array<std::uint8_t, recognitionBytes> {
    };

    // The file, or what is made of the stage before.
    struct Stage {
        std::function<std::size_t(Space)> produce; // Fills the start of the space; with nothing only at the end.
        std::unique_ptr<Storage> storage = std::make_unique_for_overwrite<Storage>();
        Bytes unread;
        std::uint64_t produced = 0;

        // What comes next, of which there is a fair amount unless the end is near. The caller takes off what it uses.
        Bytes &peek();
        std::size_t fill(Space space);
        std::uint64_t used() const { return produced - unread.size(); }
    };

    bool startsWith(std::initializer_list<std::string_view> signs);
    void decompress();
    void undo(Codec codec);
    void unpack();
    bool expandsTooFar(ByteOffset offset);
    std::size_t transcode(Stage &from, Transcoder &transcoder, ByteOffset offset, Space whole);
    void fail(std::string_view kind, ByteOffset offset, std::string message);

    std::unique_ptr<std::FILE, int (*)(std::FILE *)> m_file;
    std::optional<std::uint64_t> m_size;
    std::list<Stage> m_stages;
    std::string m_memberName;
    std::optional<Problem> m_failure;
    std::vector<std::unique_ptr<Storage>> m_blocks{1};
    std::size_t m_latestBlock = 0;
};

} // namespace layerline
