"""How the probability family is generated, judged, wired and scored."""
