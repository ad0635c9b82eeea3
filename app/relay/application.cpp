#include "app/relay/application.h"
#include "decoder/armnn/clock.h"

namespace layerline::relay {
namespace {

using armnn::PacketKind;

// Arm NN's packets hold 4 KB. A length far beyond that is damage, and waiting for so much would stall the stream.
constexpr std::size_t maxBodyBytes = std::size_t{1} << 20;
// More than a socket holds, yet little enough for the other connections to get their turn.
constexpr std::size_t bytesPerTurn = std::size_t{1} << 20;

std::string_view softwareVersionOf(Bytes metadata)
{
    const std::string_view text =
        asText(Cursor(metadata).at(Cursor(metadata).at(6 * sizeof(std::uint32_t)).read<std::uint32_t>()).rest());
    return text.substr(0, text.find('\0'));
}

std::set<std::uint16_t> counterUids(Bytes directory)
{
    const auto word = [&](std::uint64_t record, std::uint64_t index) {
        return Cursor(directory).at(record + 4 * index).read<std::uint32_t>();
    };
    std::set<std::uint16_t> uids;
    // Offsets can all point at the same bytes, so the work is bounded apart from the packet's size.
    int budget = 1 << 16;
    const std::uint64_t categories = word(0, 5);
    for (std::uint32_t index = 0; index < word(0, 4) >> 16 && budget-- > 0; ++index) {
        const std::uint64_t category = categories + word(categories, index);
        const std::uint64_t counters = category + word(category, 1);
        for (std::uint32_t counter = 0; counter < word(category, 0) >> 16 && budget-- > 0; ++counter) {
            const std::uint32_t range = word(counters + word(counters, counter), 0);
            const std::uint32_t first = range & 0xFFFF;
            for (std::uint32_t uid = first; uid <= std::max(first, range >> 16) && budget-- > 0; ++uid)
                uids.insert(static_cast<std::uint16_t>(uid));
        }
    }
    return uids;
}

} // namespace

Application::Application(Descriptor socket, Backlog &backlog, CounterSelection selection,
                         std::optional<std::uint32_t> pid)
    : m_socket(std::move(socket)), m_backlog(backlog), m_pid(pid), m_selection(std::move(selection))
{
}

std::optional<std::string_view> Application::serve(std::span<std::uint8_t> room)
{
    const bool wasForeign = m_state == State::Foreign;
    for (std::size_t taken = 0; !m_hasClosed && taken < bytesPerTurn;) {
        const std::optional<Bytes> bytes = receiveSome(m_socket, room);
        if (!bytes) {
            m_hasClosed = true;
            if (m_process) {
                watchMachine();
                m_backlog.addUnframed(*m_process, m_inbox);
                m_backlog.endProcess(*m_process);
            }
        } else if (bytes->empty()) {
            break;
        } else {
            take(*bytes);
            taken += bytes->size();
        }
    }
    sendSelection();
    if (m_process && !m_hasClosed)
        watchMachine();
    if (wasForeign || m_state != State::Foreign)
        return std::nullopt;
    return "Something that is not Arm NN connected to gatord_namespace. What it sends is ignored.";
}

void Application::take(Bytes bytes)
{
    append(m_inbox, bytes);
    if (m_state == State::Unknown) {
        Cursor fields(m_inbox);
        const auto kind = fields.read<PacketKind>();
        const auto length = fields.read<std::uint32_t>();
        const auto magic = fields.read<std::uint32_t>();
        if (fields.ranOut())
            return;
        const bool isMetadata = kind == PacketKind::Metadata && length <= maxBodyBytes && magic == armnn::metadataMagic;
        m_state = isMetadata ? State::Framed : State::Foreign;
    }
    if (m_state == State::Framed)
        dropFront(m_inbox, takePackets(m_inbox));
    if (m_state == State::Unframed)
        m_backlog.addUnframed(*m_process, m_inbox);
    if (m_state != State::Framed)
        m_inbox.clear();
}

std::size_t Application::takePackets(Bytes bytes)
{
    for (std::size_t taken = 0;;) {
        const armnn::PacketHeader header = Cursor(bytes).at(taken).readHeader();
        if (header.bodyBytes > maxBodyBytes)
            m_state = State::Unframed;
        if (m_state == State::Unframed || header.totalBytes() > bytes.size() - taken)
            return taken;
        const Bytes packet = bytes.subspan(taken, header.totalBytes());
        taken += packet.size();
        if (!m_process) {
            m_process = m_backlog.addProcess();
            // In one write: an activation that comes after a network is loaded can use up Arm NN's buffers.
            put(m_outbox, PacketKind::Acknowledgement, std::uint32_t{0}, PacketKind::ActivateTimeline,
                std::uint32_t{0});
            sendFrom(m_socket, m_outbox);
            if (m_pid)
                m_machine.emplace(m_backlog, *m_pid,
                                  armnn::isOnRawClock(softwareVersionOf(packet.subspan(header.headerBytes))));
        }
        if (header.kind == PacketKind::CounterDirectory) {
            m_counterDirectory.assign(packet.begin() + armnn::packetHeaderBytes, packet.end());
            m_isSelectionDue = true;
        }
        m_backlog.addPacket(*m_process, header, packet);
    }
}

void Application::watchMachine()
{
    if (!m_machine)
        return;
    if (const std::optional<std::int64_t> time = m_backlog.latestEventTime(*m_process))
        m_machine->noteEventTime(*time);
    if (m_hasClosed)
        m_machine->finish();
    else
        m_machine->sample();
}

void Application::catchUp()
{
    if (m_machine)
        m_machine->flush();
}

void Application::select(const CounterSelection &selection)
{
    m_selection = selection;
    m_isSelectionDue = true;
    sendSelection();
}

// Waits for an empty outbox, so a peer that never reads cannot make it grow.
void Application::sendSelection()
{
    sendFrom(m_socket, m_outbox);
    if (!m_outbox.empty() || !std::exchange(m_isSelectionDue, false))
        return;
    Buffer uids;
    for (const std::uint16_t uid : counterUids(m_counterDirectory)) {
        if (!m_selection.uids || m_selection.uids->contains(uid))
            put(uids, uid);
    }
    Buffer body;
    put(body, uids.empty() ? 0 : m_selection.periodMicroseconds);
    append(body, uids);
    if (body == m_sentSelection)
        return;
    put(m_outbox, PacketKind::CounterSelection, static_cast<std::uint32_t>(body.size()));
    append(m_outbox, body);
    m_sentSelection = std::move(body);
    sendFrom(m_socket, m_outbox);
}

} // namespace layerline::relay
