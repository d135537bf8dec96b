#!/bin/sh
# Runs any agent with its pack in the file that AV_CONTEXT_FILE names, and checkpoints afterwards.
exec av wrap -- "$@"
