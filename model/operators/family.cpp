#include "model/operators/family.h"

#include <absl/container/flat_hash_map.h>
#include <absl/strings/ascii.h>

#include <absl/container/inlined_vector.h>
#include <algorithm>
#include <array>
#include <cctype>
#include <ranges>

namespace layerline {
namespace {

using Trait = Family::Trait;

struct Entry {
    std::string_view name;
    Trait trait;
    std::string_view spellings; // In lower case and without underscores, each between spaces.
};

constexpr std::array entries{
    Entry{"convolution", Trait::Weighted,
          " conv2d convolution2d conv fusedconv nhwcconv nhwcfusedconv convinteger qlinearconv groupconvolution "},
    Entry{"depthwise convolution", Trait::Weighted, " depthwiseconv2d depthwiseconvolution2d depthwiseconvolution "},
    Entry{"3D convolution", Trait::Weighted, " conv3d convolution3d "},
    Entry{"transposed convolution", Trait::Weighted,
          " transposeconv transposeconvolution2d convtranspose deconvolution convolutionbackpropdata "},
    Entry{"fully connected", Trait::Weighted,
          " fullyconnected gemm fusedgemm qgemm matmul fusedmatmul transposematmul matmulinteger matmulintegertofloat "
          "dynamicquantizematmul qlinearmatmul matmulnbits addmm linear matrixmultiply "},
    Entry{"pooling", Trait::Known,
          " pooling2d averagepool2d maxpool2d l2pool2d averagepool maxpool globalaveragepool globalmaxpool "
          "nhwcmaxpool qlinearaveragepool qlinearglobalaveragepool avgpool avgpool2d maxpool2dwithindices "},
    Entry{"softmax", Trait::Known, " softmax "},
    Entry{"concatenation", Trait::Known, " concat concatenation merger "},
    Entry{"arithmetic", Trait::Known,
          " add addition sub subtract subtraction mul multiply multiplication div divide division "
          "maximum minimum pow power squareddifference "
          "elementwisebinary "},
    Entry{"activation", Trait::Known,
          " activation relu boundedrelu softrelu relu6 relun1to1 relu0to1 logistic sigmoid tanh hardswish leakyrelu "
          "elu gelu clip "},
    Entry{"resize", Trait::None, " resize interpolate resizebilinear resizenearestneighbor "},
    Entry{"reduction", Trait::None, " mean reduce sum reducemean reducesum reducemax reducemin reduceprod "},
    Entry{"split", Trait::None, " split splitv splitter unpack "},
    Entry{"stack", Trait::None, " stack pack "},
    Entry{"unary", Trait::None, " elementwiseunary abs exp log neg rsqrt sqrt sin ceil "},
    Entry{"arg", Trait::None, " argminmax argmax argmin "},
    Entry{"reshape", Trait::Incidental, " reshape viewcopy squeeze expanddims unsqueeze flatten "},
    Entry{"transpose", Trait::Incidental, " transpose permute permutecopy "},
    Entry{"pad", Trait::Incidental, " pad padv2 mirrorpad "},
    Entry{"quantize", Trait::Incidental, " quantize quantizelinear "},
    Entry{"dequantize", Trait::Incidental, " dequantize dequantizelinear "},
    Entry{"conversion", Trait::Incidental,
          " convertfp16tofp32 convertfp32tofp16 reorderinput reorderoutput reorder reformat "},
    Entry{"constant", Trait::Incidental, " constant "},
    Entry{"copy", Trait::Incidental, " memcopy memimport memsync memcpyfromhost memcpytohost "},
};

} // namespace

Family::Family(std::string_view type)
{
    absl::InlinedVector<char, 32> letters(type.size());
    char *end = letters.data();
    for (const unsigned char letter : type) {
        if (absl::ascii_isalnum(letter))
            *end++ = absl::ascii_tolower(letter);
    }
    const std::string_view plain(letters.data(), end);
    static const auto bySpelling = [] {
        absl::flat_hash_map<std::string_view, const Entry *> names;
        for (const Entry &entry : entries) {
            names.emplace(entry.name, &entry);
            for (const auto spelling : entry.spellings | std::views::split(' ')) {
                if (!spelling.empty())
                    names.emplace(std::string_view(spelling.begin(), spelling.end()), &entry);
            }
        }
        return names;
    }();
    const auto known = bySpelling.find(plain);
    m_name.append(known == bySpelling.end() ? plain : known->second->name);
    m_trait = known == bySpelling.end() ? Trait::None : known->second->trait;
}

bool Family::isKnown() const
{
    return m_trait <= Trait::Known;
}

bool Family::isWeighted() const
{
    return m_trait == Trait::Weighted;
}

bool Family::isIncidental() const
{
    return m_trait == Trait::Incidental;
}

} // namespace layerline
