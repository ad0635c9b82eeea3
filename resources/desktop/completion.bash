# Completion of layerline and layerline-relay for bash.

_layerline() {
    local current=$2 previous=$3 words
    COMPREPLY=()
    case ${1##*/}:${COMP_WORDS[1]} in
    layerline-relay:*) words='--listen --stdio --buffer' ;;
    *:summary) words='--json --model --skip --with --inference-span --by --top' ;;
    *:explain) words='--json --model --skip --with --inference-span --inference --network' ;;
    *:compare) words='--json --fail-over --output --model --skip --inference-span' ;;
    *:trend) words='--json --output --model --skip --inference-span' ;;
    *:record) words='--output --connect --duration --counters --counter-period' ;;
    *:export) words='--output --model --with --skip --inference-span' ;;
    *:nnapi) words='--json --aosp' ;;
    *:describe | *:dump) words='' ;;
    *) words='--version --model --with --baseline --trend --inference-span --connect --screenshot --size --select-layer --select-inference --panel --theme' ;;
    esac

    case $previous in
    --by) words='op backend module precision' ;;
    --theme) words='light dark' ;;
    --connect) words='local tcp: ssh: adb' ;;
    --counters) words='all none' ;;
    --size | --inference-span | --panel | --select-layer | --select-inference | --skip | --top | --inference | --network | --fail-over | --duration | --counter-period | --listen | --buffer)
        return
        ;;
    *)
        if [[ $current == -* || ${1##*/} == layerline-relay ]]; then
            words+=' --help'
        else
            words=''
            ((COMP_CWORD == 1)) && words='summary explain compare trend record export nnapi describe dump'
            mapfile -t COMPREPLY < <(compgen -f -- "$current")
        fi
        ;;
    esac
    mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -W "$words" -- "$current")
    [[ ${COMPREPLY[*]} != *: ]] || compopt -o nospace +o filenames
}

complete -o filenames -F _layerline layerline layerline-relay
