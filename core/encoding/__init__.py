"""From cleaned records to Bloom filters. Start at `encoder.py`.

This specifies the bits of schema versions 1 to 3, for anyone who writes another custodian.
`key(...)` and length-prefixed values are as in the docstrings of `protocol/keys` and
`protocol/wire`. `tests/samples/schema-v1` has a frozen CLK, and `test_encoder.py` a plain encoder.
Each later version is the one before with the changes at the end.

Cleaning
--------

Text is put in Unicode NFKC, case-folded, and spelt in ASCII by `anyascii`, except Chinese
characters. Apostrophes are dropped, other punctuation becomes a space, and runs of spaces become
one. The word lists for placeholders, street types, states and sex are in
`core/cleaning/v1/spellings.py`, and the files beside it apply them. A date becomes `YYYYMMDD`, or
the digits of a mistyped one.

A missing value gives no tokens. A record needs two pieces of evidence, or its CLK is all zeros and
never links. Each field is a piece, except that the address is one in all and a category is none. A
schema with only one piece needs only that.

Tokens
------

Text tokens are UTF-8. A repeated token counts each time.

    Kind               Tokens                                             Example
    -----------------  -------------------------------------------------  --------------------------
    name, text         Each window of ngram characters, with ngram - 1    With _ for a space, al
                       spaces on both ends                                gives _a, al, l_
    name with initial  Also its first character                           initial:a
    category           The value                                          f
    date, digits       Each digit with its place                          0:1, 1:9, ...
    date, parts        The year; the year with each of month and day;     19801103 gives y1980,
                       the two, sorted                                    y1980:03, y1980:11, d03:11
    date, year         The year. From version 2.                          y1980
    date, near year    The year and the next three. From version 3.       y1980 to y1983
    location           One for each hash function: its index, then the
                       bucket on each axis, as signed 32-bit big-endian
                       numbers

Bits
----

A field has `n = max(1, round(load * length * share / all shares))` insertions, with halves rounded
to even. A value with `t` tokens sets `max(1, floor(n / t + 1/2))` bits for each. A location has `n`
hash functions and sets one bit for each.

A token's positions come from `HMAC-SHA256(key("field", name, "hmac"), token || counter)`, for a
32-bit big-endian counter from 0. `name` is the field's `key` if it has one. Read each digest as
16-bit big-endian words, skip those of `65536 - 65536 mod length` or more, and take the rest modulo
`length`. Bit `i` is in byte `i div 8`, most significant bit first.

With `layout = "fields"`, `length` is the field's own filter and `n = round(load * length)`. Of the
`w` whole 64-bit words, each of the `f` fields gets `1 + floor((w - f) * share / all shares)`, in
order.

Defences then apply in order, each under `key("hardening", index, type)`. Their files in
`core/hardening/` define them.

Location
--------

Random parameters come from `HMAC-SHA256(key("field", name, "lsh"), label || counter)`, with the
label length-prefixed. Each 64-bit big-endian word `x` gives the uniform number `((x >> 12) + 0.5) /
2^52`. To get `c` normal numbers, draw `2c` uniform ones and take `sqrt(-2 ln u[i]) cos(2 pi u[c +
i])`. Arrays fill row by row.

`p` is the point in km on a sphere of radius 6,371, with x toward longitude 0 and z toward the north
pole.

    Method    Parameters                                  Bucket
    --------  ------------------------------------------  ------------------------------------------
    simhash   Normal direction a, n by 3                  1 if dot(a, p) > 0, else 0
    e2lsh-3d  The same, and uniform offset b, n           floor(dot(a, p) / width_km + b)
    e2lsh-2d  a is n by 2                                 The same, of (latitude, longitude -
                                                          meridian wrapped to +/-180) * 6371 pi/180
    cells     Normal turn, s by 2 by 3, and uniform       floor(R p / width + b + g * (1, 2, 3) / 5)
              offset b, s by 3

Cells have `s = ceil(n / 5)` widths in geometric steps from `finest_km` to `coarsest_km`. Function
`i` uses width `i div 5` and `g = i mod 5`. With the width's two turn vectors u and v, the rows of R
are u, cross(u, v) and cross(u, cross(u, v)), scaled to length 1. The five grids of a width are
evenly staggered, which gives less noise than independent grids.

A position that may be off by more than a function's width gives no token for it.

Version 2
---------

`core/cleaning/v2/` defines the further cleaning, and has its word lists and limits.

    Step         Rule
    -----------  -----------------------------------------------------------------------------------
    Suffix       A final Jr, Sr, II, III or IV is cut from a name. A suffix becomes sr, jr, iii, iv
                 or v, with II as jr. Any other is missing.
    Other        A name given in Latin letters and another script keeps the Latin, and any Chinese
    scripts      characters. Chinese characters alone get their anyascii spelling in front. Twelve
                 Korean surnames get their usual spellings.
    Identifier   Its letters and digits, with no zeros in front
    Date         One with no day and month becomes YYYY
    Values that  They are missing. Some are found by their frequency, so a record's bits can depend
    say little   on the rest of its file.
    Evidence     An identifier is a piece, and a suffix is none. With no name, an address counts
                 only if it has a street or a position good to under 0.5 km.

A partial date repeats its tokens, so that it sets only bits that the whole date would.

    Date    Digits                                   Parts
    ------  ---------------------------------------  -------------------------
    1980    Its four tokens, twice                   y1980, four times
    198011  Its six tokens, and the first two again  y1980 and y1980:11, twice

In a single filter, a stand-in name is replaced by six characters, so that two unnamed babies do not
look alike. They are U+2800 plus each of the first six bytes of a SHA-256. Its input is the field's
name and the record's cleaned value of every `name` and `date` field, in the schema's order, each
length-prefixed.

A custodian sends up to eight distinct variants of a person, with gaps filled from their other rows.
A previous surname makes a further variant. `core/encoding/variants.py` picks them.

Tags
----

Identifiers and suffixes are left out of `all shares` and of `f`. Their tags follow the CLK, in the
schema's order. A tag of `s` bytes is BLAKE2b of the cleaned value, with digest size `s` and
`key("field", name, "tag")`. One that comes out as all zeros becomes bytes of 1, since zeros mean a
missing value. A record with too little evidence has zeros here too.

    Kind        Bytes  Holds
    ----------  -----  -----------------------------------------------------------------------------
    suffix      8      The value's tag
    identifier  40     The value's 8-byte tag. Then the 2-byte tags of the distinct strings among
                       the value and the value less one of its last 15 characters, sorted, and
                       padded with zeros.

Two identifiers are equal if their 8-byte tags are, and nearly equal if they share a 2-byte tag.

Version 3
---------

`core/cleaning/v3/` defines the further cleaning, which docs/own-files.md describes.
`tests/samples/schema-v3` has frozen CLKs and variants.

    Step        Rule
    ----------  ------------------------------------------------------------------------------------
    Medicare    medicare_family is the first nine digits. The identifier is m and the first 20
                hexadecimal digits of the SHA-256 of those nine and the eleventh, so that relatives
                are not one typo apart.
    Last four   identifier_end is the last four characters, padded with zeros. 0000 and 9999 are
                missing.
    Age         The year of the date less the age and half its unit
    Arabic and  A name in spellings.txt, a model-written list, gets its first spelling there. Any
    Hebrew      other gets vowels by its shape. A second spelling is a further variant.

Check digits are our own code. python-stdnum has neither CHI nor Medicare numbers, and its later
releases could change the bits.
"""
