"""What crosses the wire: identities, frames, signatures and errors.

Notation
--------

Numbers are unsigned and big-endian, and text is UTF-8. Custodians are ordered by the bytes of their
names, and `x...` is one value for each, in that order.

    framed(p1, p2, ...) = u32(length of p1) || p1 || u32(length of p2) || p2 || ...
    H(label, p1, ...)   = SHA-256(framed("nearlink/1", label, p1, ...))

Identities and the plan
-----------------------

A party has an Ed25519 key and a self-signed X.509 certificate with `CA:false` and key identifiers.
Its subject is `OU=nearlink identity 1`, `CN=` the party's name, and a `serialNumber` that makes it
unique. A name matches `[A-Za-z0-9][A-Za-z0-9._-]{0,62}`.

The plan is a JSON object of at most 1 MiB. Refuse unknown or repeated keys, and two parties with
one key or with names that differ only in case.

    Key                       Value
    ------------------------  ----------------------------------------------------------------------
    protocol                  1
    run_id                    16 random bytes, in lower-case hexadecimal
    custodians, linkage_unit  2 to 26 PEM certificates, and one
    schema                    The schema, as docs/schema.md describes it
    scoring                   similarity, threshold, solver and exhaustive, for the linkage unit
    release                   all, matched or count
    max_records               The most rows from one custodian
    chunk_bytes               16 to 1,048,576
    variant                   Optional: sealed, or clk. It is left out for clk, and a plan without
                              it always means clk.
    previous                  Optional, and only from schema version 2: the run_id of another run,
                              whose link ids are kept, and the names of the custodians of this plan
                              that took part in it

The plan's digest is `P = H("plan", C(plan))`, and its fingerprint is `P` in hexadecimal. `C` covers
the JSON as written, with no defaults filled in:

    C(null), C(true), C(false) = framed("null"), framed("true"), framed("false")
    C(number) = framed("number", the IEEE 754 double)
    C(string) = framed("string", the text)
    C(array)  = framed("array", C(item), ...)
    C(object) = framed("object", framed(key, C(value)), ...)    keys sorted by code point

Transport
---------

Custodians connect to the linkage unit over TCP and TLS 1.3, with a certificate on both sides. A
peer is identified by its certificate's bytes, which must be in the plan. Host names are not
checked. Never retry a failure of authentication.

    Field of a frame  Bytes
    ----------------  --------  --------------------------------------------------------------------
    Length            4         Of all that follows. Above 4,194,630 it is refused unread.
    Version           1         1, but 2 in the hello of a sealed run. Every later version keeps
                                these first five bytes.
    Kind              1         The code below
    Index             4         0 unless stated
    Sender            1 + n     The length of the author's name, then the name
    Signature         64 or 0   Signed kinds only
    Body              The rest  At most 4 MiB

A handshake may take 20 seconds and a frame 300. A connection that is silent for 30 seconds is
dropped. The linkage unit keeps the newest connection of each custodian, and the newest 64 that have
not yet authenticated.

Messages
--------

A signature is Ed25519 over `framed("nearlink/1", "sign", kind's name, sender, context, body)`.

    Code  Kind       From                Body                                  Context
    ----  ---------  ------------------  ------------------------------------  ---------------------
    1     hello      Custodian           P
    2     welcome    Unit                32 bytes that identify its run store
    3     offer      Custodian, relayed  A public key                          P
    4     share      Custodian, relayed  A commitment and sealed secrets       T1
    5     confirm    Custodian, relayed  An HMAC                               T2
    6     manifest   Custodian           The manifest of its CLKs              T2
    7     clks       Custodian           Chunk number index, from 0
    8     release    Unit                The manifest of the link ids          M = H("manifest", T2,
                                                                               custodian, manifest
                                                                               body)
    9     ids        Unit                Chunk number index, from 0
    10    ack        Either              Empty. index is the number of chunks
                                         held.
    11    receipt    Custodian           Empty                                 H("release", M,
                                                                               custodian, release
                                                                               body)
    12    bye        Either              Empty. It answers receipt and abort.
    13    refusal    Either              A complaint. The connection ends.
    14    abort      Either              A complaint. The run ends.
    15    heartbeat  Either, each        Empty. index is 1 while some party
                     second              is computing.
    16    question   Unit                A topic and a payload. Sealed
                                         protocol only.
    17    answer     Custodian           The same topic, and a payload

Kinds with a context are signed. A custodian opens with `hello` and waits for `welcome`. The linkage
unit relays a round's messages to a custodian, unchanged, once that custodian has sent its own on
the current connection.

Recovery and failure
--------------------

Save each message before sending it. After every `welcome`, send the saved `offer`, `share`,
`confirm` and `manifest` again, byte for byte, or only the `receipt` if there is one. An identical
repeat is accepted. Never encode again: redrawn noise could be averaged away.

A complaint is the JSON object `{"reason": ..., "by": party, "about": party}`.

    Reason                           Cause                                                   Sent in
    -------------------------------  ------------------------------------------------------  -------
    malformed, oversized, truncated  Not a frame                                             refusal
    order                            A message that the state does not take                  refusal
    impostor                         A sender other than the peer, or a custodian's own      refusal
                                     message sent back
    version, plan                    Another version or plan. Do not reconnect.              refusal
    signature                        A signature fails                                       abort
    conflict                         A second, different signed message or welcome, or a     abort
                                     second form of a question that may be asked only once
    invalid                          A signed key, share or manifest, or a question or       abort
                                     answer, is unusable or over a limit
    confirmation                     A confirmation differs                                  abort
    digest                           A chunk differs from its manifest                       abort
    lost                             An acknowledged chunk is asked for again                abort

A party that already has its result refuses instead of aborting. An aborted party deletes its
secrets and CLKs, and sends `abort` after each greeting until it hears `bye`.

Transcripts
-----------

Each party writes one JSON object a line. Heartbeats are left out.

    Key                  Value
    -------------------  ---------------------------------------------------------------------------
    version, step, time  1, the line's number, and the time in UTC
    direction            sent, received or local
    type                 The message's kind, with rows for a sealed run's clks; or started, entered,
                         connected, disconnected or refused
    peer, sender         The other end of the connection, and the message's author
    size, digest         The frame's length and SHA-256. The digest is null for question and answer,
                         which run to gigabytes.
    state                The party's state: before a received message, and after the step that sent
                         one
"""
