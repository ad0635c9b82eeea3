#include "model/nnapi/names.h"

#include "model/base/parsing.h"
#include "model/base/types.h"

namespace layerline::nnapi {
namespace {

struct Term {
    std::string_view code;
    std::string_view title;
};

constexpr std::array<Term, layerCount> layerTerms{{{"LA", "Application"},
                                                   {"LR", "Runtime"},
                                                   {"LI", "IPC"},
                                                   {"LD", "Driver"},
                                                   {"LC", "CPU"},
                                                   {"LU", "Utility"},
                                                   {"LO", "Other"}}};

constexpr std::array<Term, phaseCount> phaseTerms{{{"PI", "Initialization"},
                                                   {"PP", "Preparation"},
                                                   {"PC", "Compilation"},
                                                   {"PE", "Execution"},
                                                   {"PT", "Termination"},
                                                   {"PIO", "I/O"},
                                                   {"PTR", "Transformation"},
                                                   {"PCO", "Computation"},
                                                   {"PR", "Results"},
                                                   {"PO", "Overall"},
                                                   {"PWU", "Warm-up"},
                                                   {"PBM", "Benchmark"},
                                                   {"PU", "Unspecified"},
                                                   {"PEO", "Compute"}}};

template <typename Enum, std::size_t Count>
std::optional<Enum> byCode(const std::array<Term, Count> &terms, std::string_view code)
{
    const auto found = std::ranges::find(terms, code, &Term::code);
    return found == terms.end() ? std::nullopt : std::optional(toId<Enum>(found - terms.begin()));
}

using Words = std::initializer_list<std::string_view>;

bool mentions(std::string_view text, Words words)
{
    return std::ranges::any_of(words, [&](std::string_view word) { return text.find(word) != text.npos; });
}

bool consume(std::string_view &text, std::string_view prefix)
{
    const bool found = text.starts_with(prefix);
    text.remove_prefix(found ? prefix.size() : 0);
    return found;
}

struct Tagged {
    bool switches = false;
    bool subtracts = false;
    std::string_view layer;
    std::string_view phase;
    std::string_view function;
};

std::optional<Tagged> splitTags(std::string_view name)
{
    Tagged tagged;
    tagged.switches = consume(name, "[SW]");
    tagged.subtracts = consume(name, "[SUB]");
    if (!consume(name, "[NN_"))
        return std::nullopt;
    const std::size_t close = name.find(']');
    const std::size_t separator = name.find('_');
    if (close == name.npos || separator > close)
        return std::nullopt;
    tagged.layer = name.substr(0, separator);
    tagged.phase = name.substr(separator + 1, close - separator - 1);
    tagged.function = name.substr(close + 1);
    return tagged;
}

Call runtimeCall(std::string_view function, const Rules &rules)
{
    if (!consume(function, "ANeuralNetworks"))
        return Call::None;
    if (function == "Execution_create")
        return Call::Create;
    if (function == "Execution_startCompute")
        return Call::Start;
    if (function == "Event_wait")
        return Call::Wait;
    if (isOneOf(function, {"Execution_free", "Event_create", "Event_free", "Execution_setInput", "Execution_setOutput",
                           "Execution_setInputFromMemory", "Execution_setOutputFromMemory"}))
        return Call::Housekeeping;
    if (!rules.knowsEveryExecution)
        return Call::None;
    if (function == "Execution_startComputeWithDependencies")
        return Call::Start;
    return isOneOf(function, {"Execution_compute", "Execution_burstCompute"}) ? Call::Compute : Call::None;
}

Meaning taggedMeaning(const Tagged &tagged, const Rules &rules)
{
    Meaning meaning{.isTagged = true, .isNnapi = true, .switches = tagged.switches, .subtracts = tagged.subtracts};
    const auto layer = byCode<StackLayer>(layerTerms, tagged.layer);
    const auto phase = byCode<Phase>(phaseTerms, tagged.phase);
    if (!layer || !phase || phase == Phase::Compute || (tagged.function.empty() && !rules.knowsEveryInterface))
        return meaning;
    meaning.layer = layer;
    meaning.phase = *phase;
    meaning.call = runtimeCall(tagged.function, rules);

    // Old releases tagged these wrongly.
    if (phase == Phase::Termination &&
        isOneOf(tagged.function, {"ANeuralNetworksEvent_free", "ANeuralNetworksExecution_free"}))
        meaning.phase = Phase::Execution;
    if (phase == Phase::Compilation && mentions(tagged.function, {"getSupportedExtensions"}))
        meaning.phase = Phase::Initialization;
    if (meaning.isApplication(Phase::Results) && tagged.function == "executeWithCompilation")
        meaning.switches = false;
    return meaning;
}

Phase ipcPhase(std::string_view name)
{
    if (mentions(name, {"IAllocator"}))
        return Phase::Unspecified;
    if (mentions(name, {"getCapabilities"}))
        return Phase::Initialization;
    if (mentions(name, {"prepareModel", "getSupportedOperations", "IPreparedModelCallback"}))
        return Phase::Compilation;
    return mentions(name, {"execute", "IExecutionCallback"}) ? Phase::Execution : Phase::Initialization;
}

// Audio has an IDevice too, so there the method decides.
bool namesDriverInterface(std::string_view name)
{
    return mentions(name, {"::IPreparedModel::", "::IBurst::", "::IExecution::", "::IDevice::getCapabilities",
                           "::IDevice::getSupported", "::IDevice::prepareModel", "::IDevice::getStatus",
                           "::IDevice::getVersionString", "::IDevice::getType",
                           "::IDevice::getNumberOfCacheFilesNeeded", "::IDevice::allocate"});
}

Meaning untaggedMeaning(std::string_view name, const Rules &rules)
{
    const bool isClient = mentions(name, {"::client"}) || (rules.knowsEveryInterface && name.ends_with("::cppClient"));
    const bool isServer = mentions(name, {"::server"}) || (rules.knowsEveryInterface && name.ends_with("::cppServer"));
    const bool isNotification = (isClient || isServer) && mentions(name, {"notify"});

    Meaning meaning;
    if (!isNotification) {
        if (isClient || (!isServer && mentions(name, {"::passthrough"})))
            meaning.layer = StackLayer::Ipc;
        else if (isServer || mentions(name, {"getCapabilities", "getSupportedOperations"}))
            meaning.layer = StackLayer::Driver;
    }
    if (meaning.layer || isNotification)
        meaning.phase = ipcPhase(name);
    if (name == "HIDL::IPreparedModel::execute::server")
        meaning.call = Call::DriverStart;
    if (name == "HIDL::IExecutionCallback::notify::client")
        meaning.call = Call::DriverFinish;

    if (name.starts_with("HIDL::") || name.starts_with("AIDL::")) {
        const bool isDriverInterface = namesDriverInterface(name);
        meaning.isNnapi = isDriverInterface || mentions(name, {"::IPreparedModelCallback::", "::IExecutionCallback::",
                                                               "::IFencedExecutionCallback::", "::IBurstCallback::"});
        if (rules.knowsEveryInterface) {
            meaning.marksDriver = isDriverInterface && isServer;
            // The pool thread that receives a callback spends the rest of its time on other services' calls.
            meaning.admitsThread = meaning.isNnapi && !(isNotification && isServer);
        }
    }
    return meaning;
}

} // namespace

std::string_view codeOf(StackLayer layer)
{
    return layerTerms[raw(layer)].code;
}

std::string_view codeOf(Phase phase)
{
    return phaseTerms[raw(phase)].code;
}

std::string_view titleOf(StackLayer layer)
{
    return layerTerms[raw(layer)].title;
}

std::string_view titleOf(Phase phase)
{
    return phaseTerms[raw(phase)].title;
}

std::optional<StackLayer> Meaning::layerIn(bool isDriverProcess) const
{
    if (layer == StackLayer::Driver || layer == StackLayer::Cpu)
        return isDriverProcess ? StackLayer::Driver : StackLayer::Cpu;
    return layer;
}

std::optional<StackLayer> Meaning::shownLayer(bool isDriverProcess) const
{
    return layer || isTagged ? layerIn(isDriverProcess) : StackLayer::Ipc;
}

Meaning meaningOf(std::string_view name, const Rules &rules)
{
    const std::optional<Tagged> tagged = splitTags(name);
    Meaning meaning = tagged ? taggedMeaning(*tagged, rules) : untaggedMeaning(name, rules);
    if (!rules.knowsEveryInterface)
        meaning.marksDriver = mentions(name, {"HIDL::IDevice"}) && mentions(name, {"::server"});
    meaning.admitsThread = meaning.admitsThread || meaning.marksDriver || mentions(name, {"[NN"});
    meaning.isWholeExecution = name == wholeExecutionName;
    return meaning;
}

std::string_view functionOf(std::string_view name)
{
    const std::optional<Tagged> tagged = splitTags(name);
    return tagged ? tagged->function : name;
}

} // namespace layerline::nnapi
