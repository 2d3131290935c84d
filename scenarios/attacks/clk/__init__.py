"""Attacks on CLKs. Loading each file here registers its own."""

from nearlink.core.base.registry import load_folder

load_folder(__name__)
