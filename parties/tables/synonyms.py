"""The headers that each column is known by, without case, spaces or punctuation.

The likeliest header comes first. A header that is newly known can change what a file gives, so
those of schema version 3 are kept apart.
"""

from collections.abc import Iterable, Mapping
from functools import cache

from nearlink.core.cleaning.v1.values import fold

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
SYNONYMS = {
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

NEWER_IDENTIFIER_HEADERS = {
    "a national ID number": "nin nationalidentificationnumber nid personalidentitynumber personnr "
    "saidnumber saidno dni cnic nik hetu fodselsnummer",
    "a social security number": "ssn4 ssnlast4 last4ssn ssnlastfour lastfourssn last4ofssn "
    "lastfourofssn ssnl4 ssnlast4digits last4digitsofssn",
}
_PLACES = """
    uganda ugandan kenya kenyan nigeria nigerian tanzania tanzanian ghana ghanaian rwanda rwandan
    malawi zambia zimbabwe ethiopia botswana southafrica southafrican rsa india indian pakistan
    bangladesh indonesia singapore malaysia thai thailand china chinese israel israeli australia
    australian au aus nz newzealand us usa canada canadian ontario mexico mexican brazil brazilian
    chile peru argentina uk england scotland scottish ireland irish sweden swedish denmark danish
    norway norwegian finland finnish dutch poland polish spain spanish france french estonia
"""
COUNTRIES = frozenset(_PLACES.split())
"""Before an identifier, these say whose it is. Other words may, as in "guarantor ssn"."""
SEVERAL = ("phone", "email", "previous_surname", "previous_given_name")
"""A file may have up to four columns of these, which are then named "email_2" and so on."""
_NEWER = {
    "given_name": "nombres primernombre firstname1 givenname1 forename1",
    "middle_name": "mi segundonombre firstname2 givenname2 forename2",
    "surname": "firstsurname surname1 lastname1 familyname1 lname1 paternalsurname apellido1 "
    "primerapellido apellidopaterno appaterno paterno apellidos sobrenome",
    "second_surname": "surname2 lastname2 familyname2 lname2 secondlastname secondfamilyname "
    "maternalsurname apellido2 segundoapellido apellidomaterno apmaterno materno",
    "full_name": "nombrecompleto nomecompleto",
    "date_of_birth": "fechanacimiento datadenascimento",
    "age": "ageyears ageinyears ageyrs agelastbirthday edad alter idade ageatdate ageatevent",
    "age_on": "agedate ageasof asof asofdate asatdate referencedate censusdate snapshotdate",
    "identifier": NEWER_IDENTIFIER_HEADERS["a national ID number"],
    "identifier_end": NEWER_IDENTIFIER_HEADERS["a social security number"],
    "medicare_family": "",
    "medicare_place": "medicareirn irn medicareref medicarerefno medicarereference "
    "medicarereferencenumber individualreferencenumber medicareposition",
    "street": "streetaddress1 streetline1",
    "street_line_2": "streetaddress2 streetline2",
    "previous_given_name": "nickname preferredname preferredfirstname",
    "previous_full_name": "alias aliasname aka alsoknownas",
}
_NAMES = ("given_name", "middle_name", "surname", "full_name")
_STREET = ("street", "street_line_2", "street_number", "street_type")
_MAY_CHANGE = (*_NAMES, *_STREET, "address", "suburb", "postcode", "state")
_FORMER = ("previous", "prev", "former", "prior", "old", "past")
_ANOTHER = ("alias", "alternate", "alternative", "alt", "secondary", "other")


def keys_of(name: str, synonyms: Mapping[str, str]) -> list[str]:
    return [fold(name).replace(" ", ""), *_words(synonyms.get(name, ""))]


@cache
def _words(listed: str) -> tuple[str, ...]:
    """Version 3 has thousands, and each reading of a file asks for them all."""
    return tuple(listed.split())


@cache
def newer_synonyms() -> dict[str, str]:
    """All of version 3's."""
    found = dict(SYNONYMS)

    def add(name: str, keys: Iterable[str]) -> None:
        found[name] = " ".join([found.get(name, ""), *keys])

    def qualified(name: str, words: Iterable[str]) -> list[str]:
        keys = [key for key in keys_of(name, found) if key != "name"]
        return [form for word in words for key in keys for form in (word + key, key + word)]

    for name, keys in _NEWER.items():
        add(name, [keys])
    for name in _MAY_CHANGE:
        add(f"previous_{name}", qualified(name, _FORMER + _ANOTHER * (name in _NAMES)))
    for name in SEVERAL:
        others = [] if "previous" in name else qualified(name, _FORMER + _ANOTHER)
        add(name, [key + number for number in "1234" for key in keys_of(name, found)] + others)
        found |= {f"{name}_{number}": " ".join(keys_of(name, found)) for number in "234"}
    return found
