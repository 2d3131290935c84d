"""Defences that a schema can stack on its filters. Loading each file here registers it."""

from nearlink.core.base.registry import load_folder

load_folder(__name__, without=["voting"])  # It needs the compiler, which is slow to load.
