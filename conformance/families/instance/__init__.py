"""How the instance family is generated, judged, wired and scored."""
