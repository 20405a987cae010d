"""`python -m segcert.conformance.cli` is the `segcert` program."""

from segcert.conformance.cli import main

main()
