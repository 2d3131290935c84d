"""What every protocol needs: greeting, key rounds, chunked transfer, release, abort, resume.

Upload and release
------------------

Both directions move a table of fixed-length rows, in chunks of `max(1, floor(chunk_bytes / row
length))` rows. A manifest is `u32(rows) || u32(row length)`, then the SHA-256 of each chunk.

1. The custodian encodes once, shuffles, and sends `manifest`. The linkage unit answers with `ack`.
2. The custodian sends `clks` in order from that index, at most four ahead of the last `ack`. Each
   is acknowledged once it is on disk.
3. When it holds every table, the linkage unit matches, saves the result, and sends each custodian
   `release`.
4. The custodian answers with `ack`, and so on for each `ids` chunk but the last, which it answers
   with `receipt`. The linkage unit says `bye`.

Row `i` of the ids belongs to CLK `i`. A link id is 16 random bytes, shared by the rows of one
person. All zeros means no id. Scores and other custodians' positions are never released to a
custodian.

People and lasting link ids
---------------------------

Under schema version 1, an uploaded row is one record's CLK. From version 2, a custodian sends up to
eight distinct variants of each person, and a row has these parts:

    Part       Bytes                                   Holds
    ---------  --------------------------------------  ---------------------------------------------
    CLK        Its bits, rounded up to bytes           One variant
    Tags       40 for each identifier field and 8 for  Zeros if the value is missing, or the CLK is
               each suffix, in the schema's order      blank
    Pseudonym  16                                      Random, and the same in all of this
                                                       custodian's rows of one person
    Note       16                                      Zeros; a pseudonym that the person had before
                                                       a merge or split; 15 zeros and a byte of
                                                       marks; or the pseudonym of anyone withdrawn,
                                                       with every bit inverted

A tag is the BLAKE2b of the cleaned value, keyed with `key("field", name, "tag")`, with a digest
size of 8. `name` is the field's `key` if it has one. An identifier adds 2-byte tags, made in the
same way, of the distinct texts among its value and that value without any one of its last 15
characters. They are sorted, and padded with zeros to 32 bytes. A tag that comes out as all zeros is
sent with every byte 1.

Mark 1 says that the custodian joined the person's rows with doubt, and mark 2 that the previous run
had the same details and settings. Rows with one pseudonym get one link id. The linkage unit
remembers each pseudonym's link id, and the custodian each person's pseudonym.

When the plan has `previous`, the custodians that it names send the same pseudonyms again, and the
linkage unit gives those people their earlier link ids. Notes that find no room get further, blank
rows. The keys are fresh, and the messages are the same. docs/people.md covers merges and splits,
and what this discloses.
"""
