# shellcheck shell=bash
# Read before a block of the docs. Each function runs the real command, and adds only what a test
# must: a free port, an end to what would run until Ctrl-C, and a smaller load.
set -uo pipefail

server=

has_flag() {
    local pattern=" ($1) "
    shift
    [[ " $* " =~ $pattern ]]
}

# Starts a command in the background, in place of the last, and returns once it has printed $1.
serve() {
    local ready=$1
    shift
    stop_server || return
    : >server.log
    env "$@" >>server.log 2>&1 &
    server=$!
    until grep -q "$ready" server.log; do
        kill -0 "$server" 2>/dev/null || { cat server.log; return 1; }
        sleep 0.02
    done
}

# Ends what serve has started, and fails unless it ended well.
stop_server() {
    [[ $server ]] || return 0
    kill "$server"
    wait "$server" || { cat server.log; return 1; }
    server=
}

kt-broker() {
    [[ $* == *listeners=* ]] || set -- "$@" --override "listeners=PLAINTEXT://$DESK_BROKER"
    if has_flag '--daemon|--stop' "$@"; then
        command kt-broker "$@"
    else
        serve 'is ready' kt-broker "$@" && stop_server
    fi
}

kt-agent() {
    if has_flag '--check|avro-client' "$@"; then
        command kt-agent "$@"
    else
        serve 'is running' kt-agent "$@" "-Dflume.monitoring.port=$DESK_MONITORING_PORT"
    fi
}

kt-consume() {
    has_flag '--until-end|--to-time' "$@" || set -- "$@" --timeout-ms "$(quiet_ms "$@")"
    command kt-consume "$@"
}

# One that counts its records must have time to get the first.
quiet_ms() {
    if has_flag --max-messages "$@"; then echo 60000; else echo 200; fi
}

kt-groups() {
    has_flag --watch "$@" && set -- "$@" --samples 1
    command kt-groups "$@"
}

kt-size() {
    has_flag --producer-rate "$@" || set -- "$@" --duration 100ms --repeats 1 --max-bytes 2MB
    command kt-size "$@"
}

kt-perf() {
    has_flag latency "$@" && set -- "$@" --num-records 200
    command kt-perf "$@"
}

cc() {
    command "$DESK_CC" ${DESK_SANITIZE:+"-fsanitize=$DESK_SANITIZE"} "$@"
}

curl() {
    command curl --disable --noproxy '*' --fail --silent --show-error "$@"
}
