#include "decoder/io/transcoder.h"

#define ZLIB_CONST
#include <iconv.h>
#include <zlib.h>
#include <zstd.h>

namespace layerline {
namespace {

class Deflate : public Transcoder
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

class Zstd : public Transcoder
{
public:
    Zstd()
    {
        if (!m_context)
            throw std::bad_alloc();
        // For `zstd --long`. Only the part of the window that is filled takes memory.
        ZSTD_DCtx_setParameter(m_context.get(), ZSTD_d_windowLogMax,
                               ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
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

// To UTF-8, in the byte order that its mark gives. Half a surrogate pair is left out.
class Utf16 : public Transcoder
{
public:
    Utf16() { isBetweenFrames = true; }
    ~Utf16() override { ::iconv_close(m_state); }

    std::optional<std::string> run(Bytes &input, std::span<std::uint8_t> &output) override
    {
        if (reinterpret_cast<std::intptr_t>(m_state) == -1)
            return "the system cannot convert UTF-16";
        char *from = const_cast<char *>(asText(input).data());
        char *to = reinterpret_cast<char *>(output.data());
        std::size_t unread = input.size();
        std::size_t room = output.size();
        ::iconv(m_state, &from, &unread, &to, &room);
        input = input.last(unread);
        output = output.last(room);
        return std::nullopt;
    }

private:
    iconv_t m_state = ::iconv_open("UTF-8//IGNORE", "UTF-16");
};

} // namespace

std::unique_ptr<Transcoder> Transcoder::make(Codec codec)
{
    if (codec == Codec::Utf16)
        return std::make_unique<Utf16>();
    if (codec == Codec::Zstd)
        return std::make_unique<Zstd>();
    return std::make_unique<Deflate>(codec);
}

} // namespace layerline
