"""What every protocol needs: greeting, key rounds, chunked transfer, release, abort, resume."""
