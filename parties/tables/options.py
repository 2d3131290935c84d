"""What a custodian can say about its own file."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class ReadOptions:
    columns: Mapping[str, str] = field(default_factory=dict)
    """Field, or "id", to header. An empty header leaves the field out."""
    date_format: str | None = None
    gazetteer: Path | None = None
    encoding: str | None = None
    sheet: str | None = None
    dedupe: bool = False
    """Also find the file's own repeated people."""
    codes: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """By field, what each of its codes means, as in {"sex": {"0": "F", "1": "M"}}."""
    age_on: str | None = None
    """The date, or the year, of the file's ages."""

    def __post_init__(self) -> None:
        if self.gazetteer is not None:
            object.__setattr__(self, "gazetteer", Path(self.gazetteer))  # Notebooks give text.

    def to_arguments(self) -> list[str]:
        """The command-line flags that give these options."""
        single = {
            "date-format": self.date_format,
            "gazetteer": self.gazetteer and self.gazetteer.absolute(),
            "encoding": self.encoding,
            "sheet": self.sheet,
            "age-on": self.age_on,
        }
        flags = [f"--column={name}={header}" for name, header in self.columns.items()] + [
            f"--{flag}={value}" for flag, value in single.items() if value is not None
        ]
        for name, meanings in self.codes.items():
            flags += [f"--codes={name}:{code}={word}" for code, word in meanings.items()]
        return flags + ["--dedupe"] * self.dedupe


DEFAULT_OPTIONS = ReadOptions()
