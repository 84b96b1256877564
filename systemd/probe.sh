#!/bin/sh
# `probe` at the box's terminal. Work on the rig or its runs is done as the service's user, so that both have one
# socket, one latch and one owner of the files.
as_service=no
case "$PWD/ $*" in */var/lib/probe/*) as_service=yes ;; esac
case "${1-}" in
stop | reset | doctor | calibrate | log | move | serve | card)
    as_service=yes
    name=$1
    shift
    set -- "$name" --config /etc/probe/probe.toml "$@" # a later --config wins
    ;;
esac

if [ "$as_service" = yes ] && [ "$(id -un)" != probe ]; then
    exec sudo -H -u probe /opt/probe/current/bin/probe "$@"
fi
exec /opt/probe/current/bin/probe "$@"
