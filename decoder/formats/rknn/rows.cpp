#include "decoder/formats/rknn/rows.h"

#include "decoder/reported/reports.h"
#include "decoder/text/fields.h"
#include "model/base/parsing.h"
#include "model/operators/macs.h"
#include "model/operators/traffic.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace layerline::rknn {
namespace {

// "(1,3,640,640),(32,3,3,3),(32)". A list that ends in dots gets a last tensor that is not known.
std::vector<TensorInfo> tensorsOf(std::string_view cell, std::string_view type)
{
    std::vector<TensorInfo> tensors;
    const bool isCut = cell.ends_with("...");
    for (takeUntil(cell, "("); contains(cell, ")"); takeUntil(cell, "(")) {
        TensorInfo &tensor = tensors.emplace_back(TensorInfo{{}, std::string(type)});
        for (std::string_view extents = takeUntil(cell, ")"); !extents.empty();)
            tensor.shape.push_back(parseNumber<std::int64_t>(takeUntil(extents, ",")).value_or(-1));
    }
    if (isCut)
        tensors.push_back({{-1}, ""});
    return tensors;
}

void describeOperation(Operation &operation, std::span<const std::string> cells)
{
    operation.precision = precisionNamed(cells[2]);
    operation.inputs = tensorsOf(cells[4], operation.precision);
    operation.outputs = tensorsOf(cells[5], operation.precision);
    const bool isConvolution = operation.type.starts_with("Conv") && !operation.type.starts_with("ConvTranspose");
    if (isConvolution)
        operation.usualType = "Conv";
    if (isConvolution && operation.inputs.size() > 1 && operation.inputs[1].shape.size() == 4 &&
        !operation.outputs.empty()) {
        operation.macs = macsOfConvolution(operation.outputs[0].shape, elementCount(operation.inputs[1].shape));
        operation.weightBytes = bytesOfTensors(std::span(operation.inputs).subspan(1, 1));
        operation.isDepthwise = operation.inputs[1].shape[1] == 1 && operation.inputs[0].shape.size() == 4 &&
                                operation.inputs[0].shape[1] > 1;
    }
}

// The cells after the time. Any of them may be blank, so each is known by its look.
void describeByRest(Layer &layer, std::span<const std::string> cells)
{
    const auto isName = [](const std::string &cell) { return contains(cell, ":") && !cell.starts_with("Up:"); };
    const auto name = std::ranges::find_if(cells, isName);
    const std::span<const std::string> figures(cells.begin(), name);
    const auto load = std::ranges::find_if(figures, [](const std::string &cell) { return cell.ends_with('%'); });
    if (figures.size() > 1 && load != figures.begin() && figures[0] != "\\")
        layer.attributes.push_back({"MAC usage (%)", figures[0]});
    if (load != figures.end() && layer.backend == "NPU")
        layer.attributes.push_back({"work by core", *load});
    if (!figures.empty() && parseAmount(figures.back()))
        layer.attributes.push_back({"read and written", figures.back() + " KB"});

    const std::string full = fmt::to_string(fmt::join(name, cells.end(), " "));
    if (const std::string_view own = textAfter(full, ":").value_or(""); !own.empty()) {
        layer.name = own;
        layer.isNumbered = false;
        layer.module = moduleOfPath(own);
    }
}

} // namespace

std::optional<Row> Row::of(std::span<const std::string> cells)
{
    constexpr std::size_t firstCycles = 6;
    const std::optional<std::size_t> id =
        cells.size() > firstCycles + 1 ? parseNumber<std::size_t>(cells[0]) : std::nullopt;
    if (!id || !isOneOf(cells[3], {"NPU", "CPU", "GPU"}))
        return std::nullopt;
    // Release 2 joins the three counts of cycles.
    const std::size_t timeAt = firstCycles + (contains(cells[firstCycles], "/") ? 1 : 3);
    const auto microseconds = timeAt + 1 < cells.size() ? parseNumber<std::uint32_t>(cells[timeAt]) : std::nullopt;
    if (!microseconds)
        return std::nullopt;

    Layer layer = numberedLayer(cells[1], *id);
    layer.backend = cells[3];
    layer.backendClass = cells[3] == "NPU"   ? BackendClass::Accelerator
                         : cells[3] == "GPU" ? BackendClass::Gpu
                                             : BackendClass::Cpu;
    layer.role = isOneOf(cells[1], {"InputOperator", "OutputOperator"}) ? LayerRole::Boundary
                 : cells[1] == "exDataConvert"                          ? LayerRole::Conversion
                                                                        : LayerRole::Compute;
    if (cells[3] == "CPU" && layer.role != LayerRole::Boundary)
        layer.fallbackReason = "";
    describeOperation(*layer.operation, cells);
    layer.attributes.push_back(
        {"cycles (DDR/NPU/total)", fmt::to_string(fmt::join(cells.subspan(firstCycles, timeAt - firstCycles), "/"))});
    describeByRest(layer, cells.subspan(timeAt + 1));
    return Row{*id, std::move(layer), *microseconds * 1e3};
}

} // namespace layerline::rknn
