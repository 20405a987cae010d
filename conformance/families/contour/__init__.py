"""How the contour family is generated, judged, wired and scored."""
