"""How the semantic family is generated, judged, wired and scored."""
