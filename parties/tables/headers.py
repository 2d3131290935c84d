"""Which column holds what."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import lru_cache

import polars as pl

from nearlink.core.cleaning.v1.values import fold
from nearlink.core.errors import InputError
from nearlink.parties.tables.limits import MAX_COLUMNS
from nearlink.parties.tables.raw_table import IsKnown, Table

IDENTIFIER_HEADERS = {
    "an NHS number": "nhsnumber nhsno nhsnum nhs nhsid nhsnbr",
    "a social security number": "ssn socialsecuritynumber socialsecurityno socialsecurity socsecid "
    "socsecno ssnumber ssno",
    "a Medicare number": "medicarenumber medicareno medicarenum medicare medicareid "
    "medicarecardnumber medicarecard mbi medicarebeneficiaryidentifier",
    "a Medicaid number": "medicaidnumber medicaidno medicaidid",
    "a CHI number": "chinumber chino chi",
    "an NHI number": "nhinumber nhino nhi",
    "an IHI": "ihi ihinumber individualhealthcareidentifier",
    "a National Insurance number": "nino ninumber nationalinsurancenumber nationalinsuranceno",
    "a social insurance number": "sin socialinsurancenumber",
    "a health card number": "healthcardnumber healthcardno healthcard healthnumber phn hcn ohip",
    "a national ID number": "nationalid nationalidnumber nationalidno nationalidentifier "
    "nationalidentitynumber personnummer cpr cprnumber bsn pesel ppsn cpf curp nric aadhaar",
}
"""Only numbers that a state issues. A custodian's own, such as an MRN, is never among them."""
# The likeliest header comes first. Headers are compared without case, spaces or punctuation.
_SYNONYMS = {
    "id": "recid recordid uniqueid uid uuid identifier rowid mrn urn idnumber ref reference key",
    "person": "",
    "given_name": "firstname givennames forename forenames first given fname firstnames "
    "christianname namefirst vorname prenom nombre",
    "middle_name": "middlenames middle mname secondname middleinitial othernames",
    "surname": "lastname familyname last family lname sname namelast nachname nom apellido",
    "full_name": "name",
    "date_of_birth": "dob birthdate birthday datebirth birthdt born bdate geburtsdatum "
    "datedenaissance fechadenacimiento",
    "birth_year": "yearofbirth yob byear dobyear birthyr dobyyyy dobyy doby yearborn geburtsjahr",
    "birth_month": "monthofbirth bmonth dobmonth birthmo birthmon dobmm dobm geburtsmonat",
    "birth_day": "dayofbirth bday dobday dobdd dobd birthdom",
    "previous_surname": "maidenname maidensurname maiden previouslastname previousname prevsurname "
    "formersurname formername formerlastname birthsurname birthname surnameatbirth nee "
    "aliassurname aliaslastname othersurname previousfamilyname geburtsname",
    "suffix": "namesuffix generationalsuffix sfx",
    "identifier": " ".join(IDENTIFIER_HEADERS.values()),
    "sex": "gender sexatbirth sexcode gendercode geschlecht sexe sexo",
    "phone": "phonenumber telephone telephonenumber tel phoneno mobile mobilenumber mobilephone "
    "cell cellphone",
    "email": "emailaddress mail",
    "street": "streetaddress addressline1 address1 addr1 street1 streetname strasse",
    "street_line_2": "addressline2 address2 addr2 street2",
    "street_number": "housenumber houseno streetno numberfirst hausnummer",
    "street_type": "streetsuffix",
    "address": "fulladdress addresslabel addr postaladdress mailingaddress adresse",
    "suburb": "locality localityname city town suburbtown towncity citytown placename ort ville",
    "postcode": "postalcode zip zipcode zip5 pcode postal plz codepostal",
    "state": "province stateterritory stateprovince statecode stateabbreviation",
    "latitude": "lat",
    "longitude": "lon lng long",
    "coordinates": "coords latlon latlong latlng",
}
_WHOSE = re.compile(r"^(patient|person|customer|client|member|student|home|residential|current)s?")
_ENDS_IN_ID = re.compile(r"([ _.-](?i:id)|[a-z]I[dD])$")
_IN_BRACKETS = re.compile(r"[(\[].*[)\]]")
_LONGEST_HEADER = 200
_HEADERS_LISTED = 20


@lru_cache(4 * MAX_COLUMNS)
def header_key(header: str) -> str:
    return fold(header[:_LONGEST_HEADER]).replace(" ", "")


@lru_cache(4 * MAX_COLUMNS)
def _loose_key(header: str) -> str:
    """For "Patient DOB (dd/mm/yyyy)", the key of "DOB"."""
    return _WHOSE.sub("", header_key(_IN_BRACKETS.sub("", header[:_LONGEST_HEADER])))


def usual_name(name: str) -> str:
    """The name that presets have for a field: "date_of_birth" for "dob"."""
    key = header_key(name)
    return (
        name
        if name in _SYNONYMS
        else next((role for role in _SYNONYMS if key in _keys(role, _SYNONYMS)), name)
    )


def identifier_kind(header: str) -> str | None:
    """Such as "an NHS number", where the header says."""
    kinds = IDENTIFIER_HEADERS.items()
    return next((kind for kind, keys in kinds if _rank(header, keys.split())), None)


def _keys(name: str, synonyms: Mapping[str, str]) -> list[str]:
    return [header_key(name), *synonyms.get(name, "").split()]


@dataclass(frozen=True)
class Columns:
    """A table's columns by the name of what they hold."""

    table: Table
    indexes: dict[str, int]
    notes: list[str]

    def __contains__(self, name: str) -> bool:
        return name in self.indexes

    def __getitem__(self, name: str) -> pl.Series:
        return self.table.column(self.indexes[name])

    def by_name(self) -> dict[str, pl.Series]:
        return {name: self[name] for name in self.indexes}

    def find(self, field: str, made: Collection[str] = ()) -> str:
        """The name under which a schema's field is among the columns, or among those `made`."""
        for name in (field, usual_name(field)):
            if name in (made or self.indexes):
                return name
        raise InputError(
            f"{self.table.name} has no column for the field {field}. Name it with "
            f"--column {field}=HEADER. Its columns are {list_headers(self.table)}."
        )

    def require_records(self) -> None:
        if self.table.cells.is_empty():
            raise InputError(f"{self.table.name} has a header but no records. Export it again.")

    def header(self, name: str) -> str:
        return self.table.headers[self.indexes[name]]


class HeaderMatcher:
    def __init__(
        self,
        chosen: Mapping[str, str],
        own_fields: Collection[str] = (),
        more_synonyms: Mapping[str, str] | None = None,
    ) -> None:
        """`chosen` is the user's own mapping, and `own_fields` are a schema's field names."""
        synonyms = dict(_SYNONYMS)
        for name, more in (more_synonyms or {}).items():
            synonyms[name] = f"{synonyms.get(name, '')} {more}"
        self._keys = {name: _keys(name, synonyms) for name in (*own_fields, *synonyms)}
        self._own, self._chosen = own_fields, {}
        for given, header in chosen.items():
            name = "coordinates" if given == "location" else given
            if name not in self._keys and usual_name(name) not in self._keys:
                raise InputError(
                    f"--column: there is no field {name!r}. Use one of {', '.join(self._keys)}."
                )
            self._chosen[name if name in self._keys else usual_name(name)] = header

    @property
    def is_known(self) -> IsKnown:
        known = {
            key
            for name, keys in self._keys.items()
            if name != "person" or name in self._own
            for key in keys
        }
        known |= {header_key(header) for header in self._chosen.values()} - {""}
        return lambda cell: header_key(cell) in known or _loose_key(cell) in known

    def match(self, table: Table, needed: Collection[str] | None = None) -> Columns:
        """Two columns with one name are refused, unless it is not among those `needed`."""
        indexes = {
            name: _chosen_index(table, name, header)
            for name, header in self._chosen.items()
            if header
        }
        notes, is_known = [], self.is_known
        known = [index for index, header in enumerate(table.headers) if is_known(header)]
        for name, keys in self._keys.items():
            # Only the custodian can vouch for a column of person numbers.
            if name in self._chosen or (name == "person" and name not in self._own):
                continue
            # The person's number may be the id, or an identifier, as well.
            taken = [index for role, index in indexes.items() if role != "person"]
            free = [index for index in known if index not in taken]
            ranked = sorted((rank, i) for i in free if (rank := _rank(table.headers[i], keys)))
            if name == "id" and ranked and ranked[0][1] == indexes.get("person"):
                ranked = _ids_of_rows(table, ranked)
            if not ranked:
                continue
            indexes[name] = ranked[0][1]
            if name == "id":  # Beside a better id, this header means the field of that name.
                ranked[1:] = [r for r in ranked[1:] if table.headers[r[1]].lower() != "identifier"]
            if len(ranked) > 1 and (needed is None or name in needed):
                first, second = (table.headers[index] for _, index in ranked[:2])
                if ranked[0][0] == ranked[1][0]:
                    raise InputError(
                        f"{table.name} has two columns for {name}, {first!r} and {second!r}. "
                        f"Rename one, or choose with --column {name}=HEADER."
                    )
                notes.append(f"{name} is read from {first!r}, not {second!r}. See --column.")
        # Beside one part of a name, a column called "name" is the other part.
        if "full_name" in indexes and _loose_key(table.headers[indexes["full_name"]]) == "name":
            absent = {"given_name", "surname"} - indexes.keys() - self._chosen.keys()
            if len(absent) == 1 and "full_name" not in self._chosen:
                indexes[absent.pop()] = indexes.pop("full_name")
        # "birth_day" is spelt like "birthday", and only its values tell them apart.
        if {"birth_month", "date_of_birth"} <= indexes.keys() and "birth_day" not in indexes:
            longest = table.column(indexes["date_of_birth"]).str.len_chars().quantile(0.75)
            if (longest or 0) <= 4 and not {"birth_day", "date_of_birth"} & self._chosen.keys():
                indexes["birth_day"] = indexes.pop("date_of_birth")
        if "id" not in indexes and "id" not in self._chosen:
            indexes |= _likely_id(table)
        return Columns(table, indexes, notes)


def _ids_of_rows(table: Table, ranked: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """A join on a person's number multiplies their rows, so a column that tells rows apart wins."""
    choices = [*ranked, *((0, index) for index in _likely_id(table).values())]
    return [one for one in choices if table.column(one[1]).is_unique().all()][:1] or ranked


def _likely_id(table: Table) -> dict[str, int]:
    """The first column with a header like "case_id" or "CaseID" whose values are all different."""
    for index, header in enumerate(table.headers):
        if _ENDS_IN_ID.search(header) and table.column(index).is_unique().all():
            return {"id": index}
    return {}


def _rank(header: str, keys: list[str]) -> int:
    """From 1 for the best fit. 0 is no fit."""
    if header_key(header) in keys:
        return 1 + keys.index(header_key(header))
    return 1 + len(keys) + keys.index(_loose_key(header)) if _loose_key(header) in keys else 0


def _chosen_index(table: Table, name: str, header: str) -> int:
    exact = [index for index, other in enumerate(table.headers) if other == header]
    alike = [i for i, other in enumerate(table.headers) if header_key(other) == header_key(header)]
    found = exact or alike
    if len(found) > 1:
        raise InputError(f"{table.name} has two columns named {header!r}. Rename one.")
    if not found:
        raise InputError(
            f"{table.name} has no column {header!r}, which --column gives for {name}. "
            f"Its columns are {list_headers(table)}."
        )
    return found[0]


def list_headers(table: Table) -> str:
    listed = [repr(header[:40]) for header in table.headers if header]
    return ", ".join(listed[:_HEADERS_LISTED]) + ", ..." * (len(listed) > _HEADERS_LISTED)
