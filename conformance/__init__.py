"""Everything that judges: certification, oracles, adapters, the gate, the audit and their views."""
