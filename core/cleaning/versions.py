"""The cleaning that a schema's `version` chooses."""

from dataclasses import dataclass

from nearlink.core.cleaning.token_rules import TokenRules
from nearlink.core.cleaning.v1 import tokens


@dataclass(frozen=True)
class Cleaning:
    tokens: TokenRules


_VERSIONS = {1: Cleaning(tokens)}


def cleaning_for(version: int) -> Cleaning:
    return _VERSIONS[version]
