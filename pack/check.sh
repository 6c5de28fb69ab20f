#!/usr/bin/env bash
# Checks and times attend on this host's GPU: see --help. PYTHON, by default python3, must have the
# PyTorch wheel.
exec "${PYTHON:-python3}" -B "$(dirname "${BASH_SOURCE[0]}")/share/attend/check/check.py" "$@"
