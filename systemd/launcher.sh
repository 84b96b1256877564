#!/bin/sh
# In place of pip's script, which names the folder that the environment was built in.
exec "$(dirname "$(readlink -f "$0")")/python" -I -m probe "$@"
