"""How the panoptic family is generated, judged, wired and scored."""
