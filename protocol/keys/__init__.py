"""The custodians' shared keys. The linkage unit never imports this.

`H`, `C`, `P` and `framed` are as in the docstring of `protocol/wire`.

1. Offer. A fresh ML-KEM-768 public key (1,184 bytes), then a fresh X25519 public key (32). `T1 =
   H("t1", P, offer body...)`.
2. Share. Draw 32 random bytes `r`. The body is `H("commitment", T1, sender, r)`, then `r` sealed to
   each other custodian in order, 1,168 bytes each: the encapsulated key, then the ciphertext.
   Sealing is HPKE in base mode with MLKEM768-X25519, HKDF-SHA256 and ChaCha20-Poly1305, no
   associated data, and `info = framed("nearlink/1", "share", T1, sender, recipient)`. Check each
   opened `r` against its commitment. `T2 = H("t2", T1, share body...)`.
3. Confirm. The body is `HMAC-SHA256(key("confirm", sender), framed("nearlink/1", "confirm", T2,
   probe))`. Send no manifest or CLK until every custodian's confirmation verifies.

    salt        = H("salt", the 16 bytes of run_id, H("schema", C(schema)))
    master      = HKDF-SHA256-Extract(salt, every r joined in order)
    key(labels) = HKDF-SHA256-Expand(master, framed("nearlink/1", "key", labels), 32)
    probe       = H("probe", the five probe CLKs joined)

The encoder takes its keys from `key`, such as `key("field", name, "hmac")` and `key("field", name,
"lsh")`. Shuffles, noise and link ids come from private randomness. `test_vectors.py` has test
vectors.

The probe catches encoders that differ. Every field of a probe record takes the value for its kind,
text is cleaned first, any tags follow each CLK, and the noise key is 32 zero bytes. Neither the
probe nor its CLKs are ever sent. Precision is in km.

    Date      Latitude, longitude, precision  Identifier      Suffix   Any other kind
    --------  ------------------------------  --------------  -------  ------------------------
    19840229  -33.8688, 151.2093, 0           "943 476 5919"  "Jr."    "  Zoë  O'Brien-Müller "
    19311201  51.4779, -0.0015, 0             "12-3456"       "SR"     "12 NORTH Street"
    20070605  Missing                         Missing         Missing  "Nguyễn"
    Missing   -16.7917, -179.9833, 3          "A1"            "III"    "F"
    19690720  64.1466, -21.9426, 40           "007"           "MD"     Missing
"""
