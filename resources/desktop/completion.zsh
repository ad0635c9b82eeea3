#compdef layerline layerline-relay

local help='(- *)'
local -a always=($help{-h,--help}'[print the options]')
local json='--json[print JSON]'
local model='--model[the model that the capture ran]:model:_files -g "*.(tflite|onnx|json|xml|csv)"'
local with='--with[a system trace of the same run]:trace:_files'
local skip='--skip[leave out the first inferences]:count:'
local connect='--connect[the device]:target:(local tcp\: ssh\: adb)'
local -a output=('(-o --output)'{-o,--output}'[the file to write]:output:_files')
local capture=':capture:_files'
local span='--inference-span[count the spans of this name as inferences]:name:'
local command=$service
if [[ $service == layerline ]] && ((CURRENT > 2)) && [[ $words[2] == (summary|explain|compare|trend|record|export|nnapi|describe|dump) ]]; then
    command=$words[2]
    shift words
    ((CURRENT--))
fi

case $command in
layerline-relay)
    _arguments $always '(--stdio)--listen[also serve TCP]:[address\:]port:' \
        '(--listen)--stdio[serve one viewer on standard input and output]' '--buffer[how much to keep]:size:'
    ;;
summary)
    _arguments $always $json $model $with $skip $span '--by[add up costs by this]:grouping:(op backend module precision)' \
        '--top[how many rows to list]:count:' $capture
    ;;
explain) _arguments $always $json $model $with $skip $span '--inference[which one]:number:' '--network[which one]:number:' $capture ;;
trend) _arguments $always $json $output $model $skip $span '*:build:_files' ;;
compare) _arguments $always $json $output $model $skip $span '--fail-over[exit with 1 if slower by more than this]:percent:' $capture $capture ;;
record)
    _arguments -S $always $output $connect '--duration[stop after this long]:seconds:' \
        '--counters[which counters to sample]:counters:(all none)' '--counter-period[time between samples]:milliseconds:' \
        '*:command:_files'
    ;;
export) _arguments $always $output $model $with $skip $span $capture ;;
nnapi) _arguments $always $json "--aosp[count as AOSP's parser does]" $capture ;;
describe | dump) _arguments $always $capture ;;
*)
    _arguments $always $help'--version[print the version]' $model $with $connect \
        '--baseline[an earlier capture to compare with]:capture:_files' '--trend[a folder of builds]:folder:_files -/' $span \
        '--screenshot[save the window and exit]:picture:_files' "--size[the window's size]:WxH:" \
        '--select-layer[select a layer]:name:' '--select-inference[select an inference]:number:' \
        '--panel[bring a panel forward]:name:' '--theme[use this theme]:theme:(light dark)' \
        ': : _alternative "commands:command:(summary explain compare trend record export nnapi describe dump)" files:capture:_files'
    ;;
esac
