"""The sealed protocol: the linkage unit asks, and the custodians answer. Start at `steps.py`.

One zero byte stands in each uploaded row for the CLK and tags, so the table gives only the number
of rows and any pseudonyms. While `matching`, the linkage unit sends `question`s, and a `waiting`
custodian returns an `answer` to each. When a custodian reconnects, its open questions are asked
again. The release is the session's.

    Field of either body  Bytes
    --------------------  -----------  -------------------------------------------------------------
    Checksum              8            The sum of the rest as little-endian 64-bit words. It catches
                                       accidents; TLS shows who sent it.
    Step                  1            The code below
    Custodians            1 + 1, then  The places of A and B in the order, from 0. A has more rows,
                          a zero       or else is the earlier.
    Rows                  4 + 4        Of A and B
    Part                  4            Which piece of the step. A piece has up to chunk_bytes, or
                                       65,536 if that is more.
    Payload               The rest     Its arrays are little-endian, and its length follows from the
                                       plan and the rows.

    Code  Step       To           Question               Answer
    ----  ---------  -----------  ---------------------  -------------------------------------------
    1     Seed       The earlier                         A note with the sketches' seed
    2     Survey     Both         That note              Counts by field, history and level, then of
                                                         blank people
    3     Shapes     A            That note              A note with the shapes
    4     Adopt      Both         The shapes' note       For each band of decoys: from A how many
                                                         are plain housemates, and from B whether
                                                         they stay so
    5     Envelopes  Both                                Addresses, then slots, then tags and labels
    6     Request    A            Places, then a blind
                                  for each stage
    7     Tickets    B            A sum for each stage   A ticket for each
    8     Table      B            The shuffle's seed     A note with entries
    9     Look up    A            That note
    10    Rows       A                                   The entries asked for, then the locks. It
                                                         is empty if a crash lost part of the table.

A note is AES-GCM under a key for its step and part, then its author's signature, of kind `answer`
and context `T2`, on those header fields and the ciphertext's SHA-256. The linkage unit checks the
signature before it passes a note on, so a bad note is blamed on whoever spoilt it. docs/protocol.md
has the arithmetic, and `core/sealed` defines its bytes.
"""
