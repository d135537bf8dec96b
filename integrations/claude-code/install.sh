#!/bin/sh
# Registers the repo that you are in, and wires Claude Code to it.
exec av init "$@"
