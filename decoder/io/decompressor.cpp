#include "decoder/io/decompressor.h"

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

namespace layerline {
namespace {

class Deflate : public Decompressor
{
public:
    explicit Deflate(Codec wrapper)
    {
        constexpr int gzipWrapper = 16;
        if (inflateInit2(&m_stream, MAX_WBITS + (wrapper == Codec::Gzip ? gzipWrapper : 0)) != Z_OK)
            throw std::bad_alloc();
    }
    ~Deflate() override { inflateEnd(&m_stream); }

    std::optional<std::string> run(Bytes &input, std::span<std::uint8_t> &output) override
    {
        if (isBetweenFrames)
            inflateReset(&m_stream);
        m_stream.next_in = input.data();
        m_stream.avail_in = static_cast<uInt>(input.size());
        m_stream.next_out = output.data();
        m_stream.avail_out = static_cast<uInt>(output.size());
        const int status = inflate(&m_stream, Z_NO_FLUSH);
        input = input.last(m_stream.avail_in);
        output = output.last(m_stream.avail_out);
        isBetweenFrames = status == Z_STREAM_END;
        if (status == Z_OK || status == Z_STREAM_END || status == Z_BUF_ERROR)
            return std::nullopt;
        return m_stream.msg ? m_stream.msg : zError(status);
    }

private:
    z_stream m_stream{};
};

class Zstd : public Decompressor
{
public:
    Zstd()
    {
        if (!m_context)
            throw std::bad_alloc();
    }

    std::optional<std::string> run(Bytes &input, std::span<std::uint8_t> &output) override
    {
        // A call that fails does not say how much it wrote, so each is asked for one block at most.
        ZSTD_inBuffer in{input.data(), std::min(input.size(), m_wanted), 0};
        ZSTD_outBuffer out{output.data(), output.size(), 0};
        const std::size_t status = ZSTD_decompressStream(m_context.get(), &out, &in);
        if (ZSTD_isError(status))
            return ZSTD_getErrorName(status);
        input = input.subspan(in.pos);
        output = output.subspan(out.pos);
        isBetweenFrames = status == 0;
        m_wanted = std::max<std::size_t>(status, 1);
        return std::nullopt;
    }

private:
    std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> m_context{ZSTD_createDCtx(), ZSTD_freeDCtx};
    std::size_t m_wanted = 1;
};

} // namespace

std::unique_ptr<Decompressor> Decompressor::make(Codec codec)
{
    if (codec == Codec::Zstd)
        return std::make_unique<Zstd>();
    return std::make_unique<Deflate>(codec);
}

} // namespace layerline
